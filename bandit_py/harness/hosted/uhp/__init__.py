"""The Unified Harness Protocol: https://github.com/HarnessRouter/harnessrouter."""
