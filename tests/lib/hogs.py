from large_recordings import *  # noqa: F401,F403
