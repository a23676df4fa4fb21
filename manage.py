#!/usr/bin/env python
from tiebreak.cli import main

if __name__ == "__main__":
    main()
