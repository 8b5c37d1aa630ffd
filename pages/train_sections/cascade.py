"""LCForest's label complement, layer by layer."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.shared.chart import chart
from weakcore.charts import complement
from weakcore.events import Layer
from weakcore.labels.likelihood import WeakLabels
from weakcore.wording import agreeing, count


def show(labels: WeakLabels, layers: Sequence[Layer], beside_curve: DeltaGenerator) -> None:
    picture = beside_curve.card("Label complement", help="A sample of the rows that the first layer changed.")
    if not layers:
        picture.caption("The tags that each layer adds appear here.")
        return
    note = complement.layers_used(layers)
    with st.container():
        if len(layers) > 1:  # a new layer makes a new slider, which follows it
            layers = layers[: st.slider("Layer", 1, len(layers), len(layers), key=f"layer-{len(layers)}")]
    with picture:
        cells = complement.heatmap(layers, labels.naive_labels, labels.classes)
        chart(cells, "cells", "Recorded, added and withdrawn cells")
    st.caption(
        "Each layer adds the tags in which its confidence reaches θ, and the next one learns from them. A tag's flag "
        "is set, and its column frozen, once its count reaches the bound: an estimate of how many rows truly have it."
    )
    if note:
        st.markdown(note)
    layer = layers[-1]
    facts = (
        f"**Layer {layer.number}** added {count(layer.added.sum(), 'cell')} and withdrew {layer.withdrawn.sum():,}. "
    )
    facts += f"Flags set: {layer.flagged.sum():,} of {labels.n_outputs:,}."
    if not layer.flagged.all():
        unhelpful = "" if layer.helps is None else "when a layer doesn't help, "
        facts += f" Training stops when all are set, {unhelpful}or at the limit on layers (the preset's, or your own)."
    if layer.right is not None and layer.wrong is not None and (checked := (layer.right + layer.wrong).sum()):
        n_right = layer.right.sum()
        verb = agreeing(n_right, "is", "are")
        facts += f" By the true labels, {n_right:,} of {count(checked, 'added cell')} {verb} right."
    if labels.n_outputs > complement.MOST_LABELS:
        facts += f" The charts by tag show the {complement.MOST_LABELS} commonest."
    st.markdown(facts)
    left, right = st.columns([3, 2])
    with left, st.card("Each tag against its bound"):
        chart(complement.bounds_chart(layers, labels.classes), "bounds", "Each tag's count against its bound")
    with right, st.card("Added and withdrawn"):
        chart(complement.changes_chart(layers), "changes", "Cells added and withdrawn by each layer")
