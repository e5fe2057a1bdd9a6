"""The commands: parse options, call the library, print. Importing them does not import pandas."""
