from jetools.runtime.arrays import Counts, Floats

def improve(
    cosines: Floats,
    candidates: Counts,
    words: Counts,
    questions: Counts,
    best: Floats,
    answers: Counts,
) -> None:
    """Update each question's `best` scores and `answers`: 3CosAdd's, then 3CosMul's.

    `cosines` is [words, candidates], and each row of `questions` holds three places in `words`.
    """
