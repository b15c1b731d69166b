"""Events, state and the rules that decide what happens next. No I/O."""
