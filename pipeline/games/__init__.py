"""The rules: DataFrame in, DataFrame out. Touches no file and no terminal."""
