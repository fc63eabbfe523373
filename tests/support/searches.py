"""What a store holds of readers' searches."""

from support.postgres import query


def rows(wornpath, sql):
    return query(wornpath.db, sql)


def counts(wornpath):
    """{query: (searched, unanswered, followed)}"""
    sql = "SELECT query, sum(searched), sum(unanswered), sum(followed) FROM search_count GROUP BY query"
    return {query: tuple(numbers) for query, *numbers in rows(wornpath, sql)}


def choices(wornpath, column="visitors"):
    """{path: visitors or weight}, where no page was chosen for more than one set of words."""
    found = rows(wornpath, f"SELECT path, {column} FROM choice LEFT JOIN page ON page = id")
    assert len(found) == len(dict(found)), found
    return dict(found)
