#!/usr/bin/env python
from tiebreak.cli import main

main()
