"""Small rankings whose answer is known, and labels that try not to be text."""

import plackett as pk

AWKWARD_LABELS = [
    "<img src=x onerror=document.title='broken'>",
    "</script><script>document.title='broken'</script>",
    '"><svg onload=document.title=1>',
    "</text></svg><!--",
    "{{ 7 * 7 }} &amp; ]]>",
    "$x^$",
    "#0072b2",
    "漢字" * 40,
    "bell\a \u202eesrever \uffff",
    "W" * 5000,
]


def pairs(results):
    """From `{(winner, loser): count}`."""
    return pk.Rankings.from_orderings([list(pair) for pair in results], weights=[*results.values()])


def ladder(labels, wins=3, losses=1):
    """Each beats each later one more often than it loses to it."""
    ahead = [(a, b) for at, a in enumerate(labels) for b in labels[at + 1 :]]
    return pairs(dict.fromkeys(ahead, wins) | {(b, a): losses for a, b in ahead})


def two_leagues():
    return pairs(
        {
            ("a", "b"): 90,
            ("b", "a"): 10,
            ("b", "c"): 90,
            ("c", "b"): 10,
            ("x", "y"): 6,
            ("y", "x"): 5,
        }
    )


def report_of(fit, folder):
    fit.report(folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")
