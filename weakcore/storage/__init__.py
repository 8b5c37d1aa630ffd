"""The file formats, their migrations, and the workspace of saved tables and runs."""
