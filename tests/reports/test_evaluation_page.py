import base64
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import seisdisc
from seisdisc.evaluation.protocol import EXPERIMENTS, Plan
from seisdisc.evaluation.study import evaluate_methods
from seisdisc.reports.evaluation_page import write_evaluation_page
from seisdisc.reports.score_figures import reconstruction_figure
from tests.evaluation.catalogue import catalogue, with_rows

MARKUP = '<img src=x onerror="document.title=1">$\\bad{$'
METHOD = "paper+bands=8+hidden=4+epochs=15"


@pytest.fixture(scope="module")
def evaluation():
    """One explosion is mislabelled, and has markup for a name."""
    data = catalogue(others=3, stations=1)
    index = data.classes.tolist().index(1)
    rows = list(data.rows)
    rows[index] = replace(rows[index], event=MARKUP, channel=MARKUP, path=f"{MARKUP}.sac", label="earthquake")
    plan = Plan(folds=3, repeats=1, experiments=EXPERIMENTS, counter_examples=2, cycles=2)
    return evaluate_methods(with_rows(data, rows), METHOD, plan)


@pytest.fixture(scope="module")
def page(evaluation, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_evaluation_page(path, evaluation)
    return path


def test_the_page_has_every_part_and_refers_to_nothing_outside_itself(page):
    attributes, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, pairs: attributes.extend(pairs)
    parser.handle_data = texts.append
    parser.feed(page.read_text(encoding="utf-8"))
    sections = {"scores", "curves", "errors", "counter-examples", "hidden-units", "classes", "mistakes"}
    assert sections <= {value for name, value in attributes if name == "id"}
    assert all(value.startswith(("data:", "#")) for name, value in attributes if name in ("src", "href"))
    assert "onerror" not in dict(attributes)
    assert MARKUP in texts


def test_the_worst_mistake_is_the_mislabelled_event_with_its_waveform(page):
    first = page.read_text(encoding="utf-8").partition('id="mistakes"')[2].partition("</figure>")[0]
    assert "onerror" in first
    assert b"<svg" in base64.b64decode(re.search(r'base64,([^"]+)', first)[1])


def test_the_page_opens_with_the_leader_and_sorts_by_unrounded_values(evaluation, page):
    text = page.read_text(encoding="utf-8")
    assert text.index(f"{METHOD} leads") < text.index('class="tiles"')
    assert f'data-sort="{evaluation.methods[METHOD].events["accuracy"]!r}"' in text


@pytest.mark.parametrize("concept", ["explosion", "earthquake"])
def test_the_concepts_errors_are_drawn_below_the_threshold_and_the_others_above(concept):
    evaluation = evaluate_methods(catalogue(), METHOD, Plan(folds=3, repeats=1, concept=concept))
    (axes,) = reconstruction_figure(evaluation).axes
    threshold = axes.lines[0].get_xdata()[0]
    for label, bars in zip(("earthquake", "explosion"), axes.containers, strict=True):
        errors = np.array([bar.get_center()[0] for bar in bars if bar.get_height()])
        assert (errors > 0).all()
        assert ((errors < threshold) == (label == concept)).all()


def test_the_baseline_alone_gets_a_page(samples, tmp_path):
    seisdisc.evaluate(samples, method="majority", folds=2, repeats=1, report=tmp_path / "page.html", jobs=1)
    assert "None of these methods is an autoencoder" in (tmp_path / "page.html").read_text()
