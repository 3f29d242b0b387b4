def test_a_misspelt_command_or_task_gets_a_suggestion(jetools):
    assert "Did you mean 'neighbors'?" in jetools("neighbours", status=2).stderr
    assert "Did you mean 'similarity'?" in jetools("eval", "simlarity", status=2).stderr
