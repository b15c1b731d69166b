"""The command line: parses arguments, calls an action, prints the result."""

import gc

# Starting up makes many objects and no garbage, so Python's usual 700 only wastes time.
OBJECTS_PER_COLLECTION = 100_000

gc.set_threshold(OBJECTS_PER_COLLECTION)  # Here, so that it holds while Typer is imported too.
