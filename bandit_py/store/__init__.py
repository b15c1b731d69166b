"""What is on disk: the log, blobs, the snapshot, config files and projected folders."""
