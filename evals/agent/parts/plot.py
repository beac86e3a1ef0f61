"""The benchmark in one picture: a row for each way of remembering, and a panel for each measure."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earmark.inspector.contenders import PRIMER
from evals.agent.parts.contexts import CONTENDERS, HISTORY
from evals.agent.parts.scoring import Score, interval

OURS, THEIRS, STALE, INK, FAINT = "#0b6e69", "#b4b8b8", "#b4451f", "#1f2626", "#667070"
ROWS = range(len(CONTENDERS))


def plot(
    sets: dict[str, dict[str, Score]], seconds: dict[str, float], warm_s: float | None, model: str, target: Path
) -> None:
    """The times and the tokens are those of the first set."""
    figure = Figure(figsize=(10, 3.1), layout="constrained")
    figure.suptitle(f"{model} answers questions about earlier calls", x=0.005, ha="left", weight="bold", color=INK)
    panels = figure.subplots(1, len(sets) + bool(seconds), sharey=True)
    for axes, (title, scores) in zip(panels, sets.items(), strict=False):
        _answers(axes, title, scores)
    if seconds:
        _times(panels[-1], seconds, warm_s, next(iter(sets.values())))
    panels[0].set_yticks(ROWS, CONTENDERS, color=INK, size=11)
    panels[0].get_yticklabels()[-1].set(weight="bold", color=OURS)
    figure.savefig(target, dpi=160)


def _answers(axes: Axes, title: str, scores: dict[str, Score]) -> None:
    count = len(scores[PRIMER].verdicts)
    _bars(axes, [scores[name].share("right") for name in CONTENDERS], title, f"right, of {count}, with 95% intervals")
    for row, name in enumerate(CONTENDERS):
        low, high = interval(scores[name].verdicts.count("right"), count)
        axes.plot([low, high], [row, row], color=INK, linewidth=1)
        stale = scores[name].share("stale")
        _label(axes, (high, row), f"{scores[name].share('right'):.0%}", f"{stale:.0%} stale" if stale else "", STALE)
    axes.set_xlim(0, 1.3)


def _times(axes: Axes, seconds: dict[str, float], warm_s: float | None, scores: dict[str, Score]) -> None:
    _bars(axes, [seconds[name] for name in CONTENDERS], "Time to first token", "on the chats, on a CPU, uncached")
    for row, name in enumerate(CONTENDERS):
        cached = f"\n{warm_s:.1f} s once cached" if name == HISTORY and warm_s else ""
        tokens = f"{scores[name].tokens:,.0f} tokens{cached}" if scores[name].tokens else ""
        _label(axes, (seconds[name], row), f"{seconds[name]:.1f} s", tokens, FAINT)
    axes.set_xlim(0, max(seconds.values()) * 2.3)


def _bars(axes: Axes, lengths: list[float], title: str, subtitle: str) -> None:
    axes.barh(ROWS, lengths, height=0.62, color=[OURS if name == PRIMER else THEIRS for name in CONTENDERS])
    axes.set_title(title, loc="left", size=11, color=INK, pad=18)
    axes.annotate(subtitle, (0, 1), (0, 4), xycoords="axes fraction", textcoords="offset points", size=9, color=FAINT)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.spines["left"].set_color(THEIRS)
    axes.set(xticks=[], ylim=(len(CONTENDERS) - 0.5, -0.5))
    axes.tick_params(left=False)


def _label(axes: Axes, at: tuple[float, int], figure: str, aside: str, colour: str) -> None:
    first = axes.annotate(figure, at, (5, 0), textcoords="offset points", va="center", weight="bold", color=INK)
    axes.annotate(aside, (1, 0.5), (6, 0), xycoords=first, textcoords="offset points", va="center", size=9, c=colour)
