"""Reading files, typing columns, preparing rows and generating examples."""
