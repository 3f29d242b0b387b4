import numpy as np

from jetools.runtime.memory import MIB
from jetools.ste.settings import SteSettings
from jetools.train.ste_plan import training_needs


def test_senses_and_subwords_take_turns_with_the_same_memory():
    counts = 10**8 // np.arange(1, 400_001)

    def planned(senses, subwords):
        return training_needs(counts, SteSettings(senses=senses), 1, subwords).fixed

    neither, subwords = planned(False, 0), 200 * MIB
    alone = planned(True, 0), planned(False, subwords)
    assert min(alone) > neither
    assert planned(True, subwords) == max(alone)
