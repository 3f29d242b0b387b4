# What each SIZE trains. Any of these can be set on make's command line.
SIZE ?= full
WIKIPEDIA := https://dumps.wikimedia.org/enwiki/latest/enwiki-latest-pages-articles.xml.bz2
parts = $(if $(DATA_DIR),$(1:%=$(DATA_DIR)/corpora/wiki/part-%.txt.xz),$(WIKIPEDIA))

ifeq ($(SIZE),full)
# The papers' own sizes.
CORPUS ?= $(call parts,00 01 02 03 04 05 06)
TOKENS ?= 0
MIN_COUNT ?= $(if $(findstring /corpora/wiki/part-,$(CORPUS)),10,500)
DIM ?= 300
EPOCHS ?= 20
STE_DIM ?= 400
LDA_SWEEPS ?= 1000
PROBE ?= neural
else
# Small enough for two cores.
ifneq ($(SIZE),small)
$(error SIZE must be small or full, not $(SIZE))
endif
CORPUS ?= $(call parts,06)
# Parts of the sample are taken whole; any other corpus is cut to size.
TOKENS ?= $(if $(findstring /corpora/wiki/part-,$(CORPUS)),0,5000000)
MIN_COUNT ?= 10
DIM ?= 100
EPOCHS ?= 15
STE_DIM ?= 100
WORD2VEC_EPOCHS ?= 5
X_MAX ?= 10
LDA_SWEEPS ?= 100
PROBE ?= linear
endif
WORD2VEC_EPOCHS ?= $(EPOCHS)
X_MAX ?= 100
# 20 Newsgroups is small, so its models have the paper's dimensions at every size.
NEWS_DIM ?= 400
# The published models, with the settings under which they converge.
WEMAP_PAPER ?= --optimizer adagrad
STE_PAPER ?= --published

RECORDED := SIZE CORPUS TOKENS MIN_COUNT DIM EPOCHS WORD2VEC_EPOCHS X_MAX WEMAP_PAPER STE_DIM \
	NEWS_DIM STE_PAPER LDA_SWEEPS PROBE
