"""The `results` job: compares a result sheet's rows, and makes an event of them."""
