"""One function per stage, from paths to results. The commands call these too."""
