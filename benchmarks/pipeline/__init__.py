"""What the pipeline's benchmarks and end-to-end tests share."""
