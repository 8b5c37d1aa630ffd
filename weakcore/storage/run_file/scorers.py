"""The fitted learners, as stored. Each that can stand in another's place names its `type`."""

from typing import Any, Self

import numpy as np

from weakcore.labels.bags.likelihood import INDEPENDENT
from weakcore.learners.bag_level import BagModel
from weakcore.learners.basis import Basis, LinearModel
from weakcore.learners.boosting import BoostedTrees
from weakcore.learners.ensemble import Blend
from weakcore.learners.forest import Forest
from weakcore.learners.lcforest.cascade import BlendedCascade, VotingCascade
from weakcore.learners.lcforest.readout import Readout
from weakcore.learners.network import Networks
from weakcore.learners.scaling import Scaler
from weakcore.learners.screening import Narrow
from weakcore.learners.trees import Trees
from weakcore.storage.run_file.record import Record


class TreesRecord(Record):
    sizes: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray

    @classmethod
    def of(cls, trees: Trees) -> Self:
        return cls(
            sizes=trees.sizes, left=trees.left, right=trees.right, feature=trees.feature, threshold=trees.threshold
        )

    def restore(self) -> Trees:
        return Trees(sizes=self.sizes, left=self.left, right=self.right, feature=self.feature, threshold=self.threshold)


class BoostedTreesRecord(Record, tag="boosted trees"):
    trees: TreesRecord
    values: np.ndarray
    start: np.ndarray

    @classmethod
    def of(cls, model: BoostedTrees) -> Self:
        return cls(trees=TreesRecord.of(model.trees), values=model.values, start=model.start)

    def restore(self) -> BoostedTrees:
        return BoostedTrees(trees=self.trees.restore(), values=self.values, start=self.start)


class ForestRecord(Record, tag="forest"):
    trees: TreesRecord
    width: int
    values: np.ndarray
    labels: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, forest: Forest) -> Self:
        return cls(
            trees=TreesRecord.of(forest.trees),
            width=forest.n_outputs,
            values=forest.values,
            labels=forest.outputs,
            offsets=forest.offsets,
        )

    def restore(self) -> Forest:
        return Forest(
            trees=self.trees.restore(),
            n_outputs=self.width,
            values=self.values,
            outputs=self.labels,
            offsets=self.offsets,
        )


class ScalerRecord(Record):
    centre: np.ndarray
    factor: np.ndarray
    tamed: np.ndarray
    mean: np.ndarray
    gain: np.ndarray

    @classmethod
    def of(cls, scaler: Scaler) -> Self:
        return cls(
            centre=scaler.centre, factor=scaler.factor, tamed=scaler.long_tailed, mean=scaler.mean, gain=scaler.gain
        )

    def restore(self) -> Scaler:
        return Scaler(centre=self.centre, factor=self.factor, long_tailed=self.tamed, mean=self.mean, gain=self.gain)


class BasisRecord(Record):
    scaler: ScalerRecord
    landmarks: np.ndarray | None
    sharpness: float

    @classmethod
    def of(cls, basis: Basis) -> Self:
        return cls(scaler=ScalerRecord.of(basis.scaler), landmarks=basis.landmarks, sharpness=basis.sharpness)

    def restore(self) -> Basis:
        return Basis(scaler=self.scaler.restore(), landmarks=self.landmarks, sharpness=self.sharpness)


class LinearRecord(Record, tag="linear"):
    basis: BasisRecord
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, model: LinearModel) -> Self:
        return cls(basis=BasisRecord.of(model.basis), weights=model.weights, bias=model.bias)

    def restore(self) -> LinearModel:
        return LinearModel(basis=self.basis.restore(), weights=self.weights, bias=self.bias)


class NetworksRecord(Record, tag="networks"):
    scaler: ScalerRecord
    networks: tuple[tuple[np.ndarray, ...], ...]

    @classmethod
    def of(cls, model: Networks) -> Self:
        return cls(scaler=ScalerRecord.of(model.scaler), networks=model.networks)

    def restore(self) -> Networks:
        return Networks(scaler=self.scaler.restore(), networks=self.networks)


class NarrowRecord(Record, tag="narrow"):
    columns: tuple[np.ndarray, ...]
    models: tuple[BoostedTreesRecord | LinearRecord | NetworksRecord, ...]

    @classmethod
    def of(cls, narrow: Narrow) -> Self:
        return cls(columns=narrow.columns, models=tuple(map(learner_record, narrow.models)))

    def restore(self) -> Narrow:
        return Narrow(columns=self.columns, models=tuple(model.restore() for model in self.models))


class BlendRecord(Record, tag="blend"):
    members: tuple[BoostedTreesRecord | LinearRecord | NetworksRecord | NarrowRecord, ...]
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def of(cls, blend: Blend) -> Self:
        return cls(members=tuple(map(learner_record, blend.members)), weights=blend.weights, bias=blend.bias)

    def restore(self) -> Blend:
        return Blend(members=tuple(member.restore() for member in self.members), weights=self.weights, bias=self.bias)


class ReadoutRecord(Record):
    frequency: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    gain: float = 2.0
    power: int = 1

    @classmethod
    def of(cls, readout: Readout) -> Self:
        return cls(
            frequency=readout.frequency,
            weights=readout.weights,
            bias=readout.bias,
            gain=readout.gain,
            power=readout.power,
        )

    def restore(self) -> Readout:
        return Readout(frequency=self.frequency, weights=self.weights, bias=self.bias, gain=self.gain, power=self.power)


class VotingCascadeRecord(Record, tag="cascade"):
    layers: tuple[tuple[ForestRecord, ...], ...]
    ridges: tuple[LinearRecord, ...]
    weights: np.ndarray
    readout: ReadoutRecord | None

    @classmethod
    def of(cls, cascade: VotingCascade) -> Self:
        return cls(
            layers=tuple(tuple(map(ForestRecord.of, layer)) for layer in cascade.layers),
            ridges=tuple(map(LinearRecord.of, cascade.ridges)),
            weights=cascade.weights,
            readout=None if cascade.readout is None else ReadoutRecord.of(cascade.readout),
        )

    def restore(self) -> VotingCascade:
        return VotingCascade(
            layers=tuple(tuple(forest.restore() for forest in layer) for layer in self.layers),
            ridges=tuple(ridge.restore() for ridge in self.ridges),
            weights=self.weights,
            readout=None if self.readout is None else self.readout.restore(),
        )


class BlendedCascadeRecord(Record, tag="blended cascade"):
    forests: tuple[tuple[ForestRecord, ...], ...]
    ridges: tuple[LinearRecord, ...]
    weights: np.ndarray
    readout: ReadoutRecord

    @classmethod
    def of(cls, cascade: BlendedCascade) -> Self:
        return cls(
            forests=tuple(tuple(map(ForestRecord.of, layer)) for layer in cascade.forests),
            ridges=tuple(map(LinearRecord.of, cascade.ridges)),
            weights=cascade.weights,
            readout=ReadoutRecord.of(cascade.readout),
        )

    def restore(self) -> BlendedCascade:
        return BlendedCascade(
            forests=tuple(tuple(forest.restore() for forest in layer) for layer in self.forests),
            ridges=tuple(ridge.restore() for ridge in self.ridges),
            weights=self.weights,
            readout=self.readout.restore(),
        )


class BagModelRecord(Record):
    members: tuple[ForestRecord | LinearRecord, ...]
    weights: np.ndarray
    bias: np.ndarray
    clustering: np.ndarray | None = None

    @classmethod
    def of(cls, model: BagModel) -> Self:
        members = tuple(map(learner_record, model.members))
        return cls(members=members, weights=model.weights, bias=model.bias, clustering=model.clustering)

    def restore(self) -> BagModel:
        return BagModel(
            members=tuple(member.restore() for member in self.members),
            weights=self.weights,
            bias=self.bias,
            clustering=INDEPENDENT if self.clustering is None else self.clustering,
        )


ScorerRecord = BlendRecord | VotingCascadeRecord | BlendedCascadeRecord

LEARNER_RECORDS: dict[type, Any] = {
    BoostedTrees: BoostedTreesRecord,
    Forest: ForestRecord,
    LinearModel: LinearRecord,
    Networks: NetworksRecord,
    Narrow: NarrowRecord,
    Blend: BlendRecord,
    VotingCascade: VotingCascadeRecord,
    BlendedCascade: BlendedCascadeRecord,
}


def learner_record(learner: object) -> Any:
    return LEARNER_RECORDS[type(learner)].of(learner)
