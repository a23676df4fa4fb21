"""Opens a workbook under a cap on memory, as a script: `workbook_trial.py FILE BYTES`. Linux only.

A few hundred bytes can describe millions of cells, and when calamine runs out of memory it ends its whole process.
"""

import resource
import sys
from contextlib import suppress
from pathlib import Path

if __name__ == "__main__":
    from python_calamine import CalamineError, CalamineWorkbook

    given = resource.getrlimit(resource.RLIMIT_DATA)[1]
    cap = int(sys.argv[2]) if given == resource.RLIM_INFINITY else min(int(sys.argv[2]), given)
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with Path(sys.argv[1]).open("rb") as file, suppress(CalamineError):  # the real reading will explain that
        book = CalamineWorkbook.from_filelike(file)
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in sys.argv[3:] or book.sheet_names]
