from django.db import connection


def effort(action):
    """The database's work: steps of SQLite's machine, or the rows that PostgreSQL reads from the big tables."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        action()
        connection.connection.set_progress_handler(None, 1)
        return len(steps)
    read = """SELECT SUM(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
              WHERE relname ~ '^(annotation_(item|vote|assignment)|item_by|assignment_by|one_|once_|numbered_)'"""
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE annotation_item, annotation_vote, annotation_assignment")
        before = cursor.execute(read).fetchone()[0]
        action()
        return int(cursor.execute(read).fetchone()[0] - before)
