"""The rules by which versions 1 and 2 of saved work found a file's rows. Frozen: a fix here would move old marks.

Those versions kept marks and runs by position among these rows. Only the migration uses this, once for each table,
and only on a file that was read with the same options before. So it checks no limits and asks no questions.
"""
