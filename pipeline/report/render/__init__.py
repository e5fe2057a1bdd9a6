"""One summary, several renderings. Text from users stays text in each."""
