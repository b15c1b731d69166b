"""The agent factory. These modules are private: the commands and files are the interface."""
