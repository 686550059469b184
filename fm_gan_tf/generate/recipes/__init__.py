"""The ways to train a generator, one to a file. `config.choose_recipe` picks among them."""
