"""How often a Spanish query finds its English answer among all the others, with and without the analyser's bridge."""

from pathlib import Path

from earmark.engine.resources.text_models import load_embedder
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder

PAIRS = Path(__file__).with_name("translation.tsv")


def run() -> None:
    rows = [line.split("\t") for line in PAIRS.read_text().splitlines() if not line.startswith("#")]
    queries, memories = zip(*rows, strict=True)
    embedders = {"bridged": load_embedder, "alone": OnnxEmbedder}
    for name, load in embedders.items():
        embedder = load(DEFAULT_MODEL, default_cache_dir())
        nearest = (embedder.embed(queries) @ embedder.embed(memories).T).argmax(1)
        print(f"{name}: {sum(found == row for row, found in enumerate(nearest))} of {len(rows)} first")


if __name__ == "__main__":
    run()
