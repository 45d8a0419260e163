"""What the test suites share: paths, processes, request builders and mock services."""
