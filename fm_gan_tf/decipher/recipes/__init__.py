"""A file for each way of finding the key. `config.choose_recipe` picks one."""
