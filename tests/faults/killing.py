"""Every kind of job needs a test in a file named test_killing_*.py that is marked `@covers("its-name")`."""

COVERED = set()


def covers(*kinds):
    def mark(test):
        COVERED.update(kinds)
        test.kinds = kinds
        return test

    return mark
