"""Has the real Job DSL plugin turn scripts into XML, on the controller and without a write."""
