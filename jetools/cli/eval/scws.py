from jetools.cli.eval._frame import split_option, task_command
from jetools.evaluation.settings import ScwsTask


@task_command("scws", "jetools eval scws ste.bin SCWS/ratings.txt", tokenizes=True)
@split_option
def command(split: str) -> ScwsTask:
    """Rank correlation with ratings of words in context.

    avgsimc weighs each sense by its probability in the context, and maxsimc takes the likeliest.
    contextual adds some of the context's own vector. spearman ignores the context.
    """
    return ScwsTask(split=split)
