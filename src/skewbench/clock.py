"""The CPU time of one piece of work."""

import threading
import time


def cpu_seconds() -> float:
    """A job has its process to itself, whereas `compare` gives each fit a thread."""
    is_main = threading.current_thread() is threading.main_thread()
    return time.process_time() if is_main else time.thread_time()
