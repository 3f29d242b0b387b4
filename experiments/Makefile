# Rebuilds the tables of the STE and WeMAP papers; experiments/README.md explains it.
# Run it from the top folder, as `make reproduce`. A file exists only when it is complete, so a
# stopped run goes on where it was.
include experiments/settings.mk

PYTHON ?= python3
RESULTS ?= results
TABLES ?= $(RESULTS)/$(SIZE).md
THREADS ?= $(shell $(PYTHON) -c 'from jetools.runtime.threads import *; print(available_cpus())')
THREADS := $(THREADS)
OUT := $(RESULTS)/$(SIZE)
DATA := $(or $(DATA_DIR),$(RESULTS)/data)
EVAL := $(DATA)/eval
# The papers' CoNLL-2003 and WT2G are licensed. Whoever has them can name their folders here.
NER_DATA ?= $(EVAL)/ner/wikigold $(EVAL)/ner/wnut17
RETRIEVAL_DATA ?= $(EVAL)/retrieval/cranfield $(EVAL)/retrieval/vaswani --query-ids position

export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1
JETOOLS = $(PYTHON) -m jetools
LIMITS = --threads $(THREADS) $(MEMORY:%=--memory %)
RESUMABLY = --checkpoint $@.checkpoint --resume $(LIMITS) -o $@ && rm -f $@.checkpoint
PEER = $(PYTHON) -m benchmarks.peers
PEER_FILES = $< $@.partial --min-count $(MIN_COUNT) --threads $(THREADS)
BASELINE = $(PYTHON) -m experiments.baselines
FINISH = mv $@.partial $@
TO_JSON = --json $(LIMITS) > $@.partial && $(FINISH)

WORD_MODELS := skipgram cbow $(if $(GLOVE_DIR),stanford-glove) glove svd lda wemap wemap1 wemap2 \
	weighted-pmi
WORD_TASKS := analogy similarity outlier classify retrieval ner
UNTIED := ste-same-paper ste-diff-paper
STE_MODELS := ste-same ste-diff $(UNTIED)
scores = $(foreach task,$(2),$(1:%=$(OUT)/scores/%.$(task).json))

.PHONY: all wemap ste
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules

all: wemap ste
	$(PYTHON) -m experiments.tables $(OUT) -o $(TABLES)

wemap: $(call scores,$(WORD_MODELS),$(WORD_TASKS))

ste: $(call scores,skipgram ste-one $(STE_MODELS),scws) \
	$(call scores,ste-one ste-diff,neighbors) \
	$(call scores,lda $(STE_MODELS),coherence) $(call scores,$(UNTIED),coherence-bigrams) \
	$(call scores,ste-same,topics) \
	$(call scores,lda paragraph-vectors ste-one $(STE_MODELS),news) \
	$(call scores,ste-same ste-diff,news-per-topic)

# Data

# A results folder records its settings and refuses others, so that no table mixes them.
SETTINGS := $(foreach name,$(RECORDED),'$(name)=$(strip $($(name)))')
.PHONY: checked
checked:
	@mkdir -p $(OUT)/models $(OUT)/news $(OUT)/scores
	@test -e $(OUT)/settings.txt || printf '%s\n' $(SETTINGS) > $(OUT)/settings.txt
	@printf '%s\n' $(SETTINGS) | diff $(OUT)/settings.txt - || \
		{ echo "$(OUT) was made with other settings. Delete it, or set RESULTS."; exit 1; }
	$(if $(DATA_DIR),@test -d $(EVAL) || { echo "$(EVAL): no such folder. Check DATA_DIR."; exit 1; },\
		$(PYTHON) -m experiments.fetch experiments/sources.tsv $(DATA))

$(OUT)/text.txt: | checked
	$(PYTHON) -m benchmarks.text $(CORPUS) --tokens $(TOKENS) -o $@

$(OUT)/vocab.bin: $(OUT)/text.txt
	$(JETOOLS) vocab $< --tokenizer words --min-count $(MIN_COUNT) $(LIMITS) -o $@

$(OUT)/records.bin: $(OUT)/text.txt $(OUT)/vocab.bin
	$(JETOOLS) cooccur $< --vocab $(OUT)/vocab.bin --window 10 $(LIMITS) -o $@

NEWS = $(DATA)/corpora/20news-bydate.tar*
NEWS_TRAINING = $(NEWS) --include '20news-bydate-train/*' --documents file

$(OUT)/news/vocab.bin: | checked
	$(JETOOLS) vocab $(NEWS_TRAINING) --tokenizer words --stopwords english $(LIMITS) -o $@

# Models of Wikipedia, in models/, and of 20 Newsgroups, in news/

options.glove = --variant glove --epochs $(EPOCHS) --x-max $(X_MAX)
options.wemap = --variant wemap --epochs $(EPOCHS) $(WEMAP_PAPER)
options.wemap1 = --variant wemap1 --epochs $(EPOCHS) --x-max $(X_MAX) $(WEMAP_PAPER)
options.wemap2 = --variant wemap2 --epochs $(EPOCHS) $(WEMAP_PAPER)
options.cbow = --cbow
options.ste-one = --topics 1
options.ste-same = --topics $(1) --variant same
options.ste-diff = --topics $(1) --variant diff
options.ste-same-paper = --topics $(1) --variant same $(STE_PAPER)
options.ste-diff-paper = --topics $(1) --variant diff $(STE_PAPER)
models = $(1:%=$(OUT)/models/%.model)

$(call models,glove wemap wemap1 wemap2 weighted-pmi): $(call models,%): $(OUT)/records.bin
	$(JETOOLS) train-wemap $< --dim $(DIM) $(options.$*) $(RESUMABLY)

$(call models,ste-one $(STE_MODELS)): $(call models,%): $(OUT)/text.txt $(OUT)/vocab.bin
	$(JETOOLS) train-ste $< --vocab $(OUT)/vocab.bin --dim $(STE_DIM) $(call options.$*,10) $(RESUMABLY)

$(OUT)/news/ste-%.model: $(OUT)/news/vocab.bin
	$(JETOOLS) train-ste $(NEWS_TRAINING) --vocab $< --dim $(NEWS_DIM) $(call options.ste-$*,20) $(RESUMABLY)

$(call models,skipgram cbow): $(call models,%): $(OUT)/text.txt
	$(PEER) word2vec $(PEER_FILES) --dim $(DIM) --epochs $(WORD2VEC_EPOCHS) $(options.$*) && $(FINISH)

$(call models,lda): $(OUT)/text.txt
	$(PEER) lda $(PEER_FILES) --vectors --topics $(DIM) --epochs $(LDA_SWEEPS) && $(FINISH)

$(call models,svd): $(OUT)/records.bin
	$(BASELINE) svd $< $@.partial --dim $(DIM) && $(FINISH)

# GloVe's own cooccur gives the same counts as ours, so its trainer gets our records, converted.
$(call models,stanford-glove): $(OUT)/records.bin $(OUT)/vocab.bin
	$(JETOOLS) export $(OUT)/vocab.bin --format glove -o $@.vocab
	$(JETOOLS) shuffle $< --format glove $(LIMITS) -o $@.records
	$(firstword $(wildcard $(GLOVE_DIR)/build/glove) $(GLOVE_DIR)/glove) -verbose 0 -binary 0 \
		-input-file $@.records -vocab-file $@.vocab -save-file $@ \
		-vector-size $(DIM) -iter $(EPOCHS) -x-max $(X_MAX) -threads $(THREADS)
	rm $@.records $@.vocab && mv $@.txt $@

# Scores

# The baseline rows (TF-IDF, BM25, no vectors) do not depend on the model, so only the run of the
# model named here computes them.
baseline = $(if $(filter $(1),$*),--baseline,--no-baseline)
QUESTIONS = $(EVAL)/analogy/questions-words.txt

$(call scores,%,analogy): $(call models,%)
	$(JETOOLS) eval analogy $< $(QUESTIONS) $(EVAL)/analogy/msr.txt $(EVAL)/analogy/BATS_3.0 $(TO_JSON)

$(call scores,%,similarity): $(call models,%)
	$(JETOOLS) eval similarity $< $(EVAL)/similarity $(TO_JSON)

$(call scores,%,outlier): $(call models,%)
	$(JETOOLS) eval outlier $< $(EVAL)/outlier/8-8-8* $(EVAL)/outlier/wiki-sem-500-tokenized* $(TO_JSON)

$(call scores,%,classify): $(call models,%)
	$(JETOOLS) eval classify $< $(NEWS) $(EVAL)/classify --features mean --probe $(PROBE) $(call baseline,skipgram) $(TO_JSON)

$(call scores,%,retrieval): $(call models,%)
	$(JETOOLS) eval retrieval $< $(RETRIEVAL_DATA) $(call baseline,skipgram) $(TO_JSON)

$(call scores,%,ner): $(call models,%)
	$(JETOOLS) eval ner $< $(NER_DATA) --probe $(PROBE) $(call baseline,skipgram) $(TO_JSON)

$(call scores,%,scws): $(call models,%)
	$(JETOOLS) eval scws $< $(EVAL)/scws/ratings.txt $(TO_JSON)

$(call scores,%,neighbors): $(call models,%)
	$(JETOOLS) neighbors $< apple java cell --top 3 $(TO_JSON)

$(call scores,%,topics): $(OUT)/news/%.model
	$(JETOOLS) topics $< --top 5 --json > $@.partial && $(FINISH)

$(call scores,%,coherence): $(OUT)/news/%.model $(OUT)/text.txt
	$(JETOOLS) eval coherence $^ $(TO_JSON)

$(call scores,%,coherence-bigrams): $(OUT)/news/%.model $(OUT)/text.txt
	$(JETOOLS) eval coherence $^ --ranking paper $(TO_JSON)

$(call scores,%,news): $(OUT)/news/%.model
	$(JETOOLS) eval classify $< $(NEWS) --features mean $(call baseline,ste-one) $(TO_JSON)

$(call scores,%,news-per-topic): $(OUT)/news/%.model
	$(JETOOLS) eval classify $< $(NEWS) --features per-topic --no-baseline $(TO_JSON)

$(call scores,paragraph-vectors,news): $(OUT)/news/vocab.bin
	$(BASELINE) paragraph-vectors $(NEWS) $< --dim $(NEWS_DIM) --threads $(THREADS) > $@.partial && $(FINISH)

# The run that classifies with LDA also writes its topics.
$(OUT)/news/lda.model: $(call scores,lda,news) ;
$(call scores,lda,news): $(OUT)/news/vocab.bin
	$(BASELINE) lda $(NEWS) $< $(OUT)/news/lda.model --sweeps $(LDA_SWEEPS) --threads $(THREADS) \
		> $@.partial && $(FINISH)
