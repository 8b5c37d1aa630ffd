"""Use: take the model's finds away as a list."""

from pages.shared import reviewing
from pages.use_sections import ranked_list

opened = reviewing.open_page("Use")
ranked_list.show(opened)
