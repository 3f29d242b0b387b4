from tests.ste.conftest import folder, model, train  # noqa: F401
