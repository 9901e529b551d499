"""The API's routes, in a module for each noun."""
