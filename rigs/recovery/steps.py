"""Turns a limb's track into its goal: where the hand or foot is, frame by frame."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..transforms import FORWARD, LEFT, UP, Floats, unit
from .body import Body
from .curves import ramp, through
from .limbs import Linkage
from .moves import Plant, Swing, Track
from .posing import about, across, attitude, change, frame, turned, undone
from .settling import Goal, swivel_of

_LEAST_STEP_HEIGHT = 0.035  # of the height
_LETTING_GO = 0.2  # of the clip: from a plant into a swing, or back


@dataclass(frozen=True, eq=False)
class Stepper:
    """One limb under a trunk that is already moving."""

    body: Body
    link: Linkage
    poses: Floats
    times: Floats
    idle: Floats

    def goal(self, track: Track) -> Goal:
        plants = [item for item in track if isinstance(item, Plant)]
        swings = [item for item in track if isinstance(item, Swing)]
        if not plants:
            attitudes = attitude(self.poses, self.link.last)
            return Goal(
                self.link, self._swung(swings), self._swivel(track), attitudes, 0 * self.times
            )
        places = [self._place(plant) for plant in plants]
        attitudes = self._attitudes(*(self._stepping(plants, angle) for angle in _angles(plants)))
        tips = self._stepping(plants, np.array(places))
        tips[:, 1] += self._sole(attitudes) + self._arcs(plants, places)
        hold = np.ones_like(self.times)
        if swings:
            tips, hold = self._let_go(plants, tips, self._swung(swings))
        return Goal(self.link, tips, self._swivel(track), attitudes, hold)

    def _place(self, plant: Plant) -> Floats:
        """Where the tip is on the floor; its Y is the gap under the sole."""
        link = self.link
        offset = np.array([plant.out * link.side, 0, plant.ahead]) * link.length
        sole = self._sole(self._attitudes(*_angles([plant])))[0]
        if plant.when is None:
            return link.tip(self.idle) + offset - sole * UP * (plant.pitch == 0)
        root = link.root(self.poses)[np.abs(self.times - plant.when).argmin()]
        drop = min(abs(root[1] - sole) / link.length, 0.9)
        return across(root + offset * np.sqrt(1 - drop**2), UP)

    def _attitudes(self, pitch: Floats, yaw: Floats) -> Floats:
        link, reference = self.link, self.body.character.reference
        flat = attitude(self.idle, link.last)
        if link not in self.body.legs and link.end >= 0:
            flatten = frame(FORWARD, -UP) @ undone(frame(*self.body.palm(link)))
            flat = flatten @ attitude(reference, link.end)
        return about(UP, yaw * link.side) @ about(LEFT, pitch) @ flat

    def _sole(self, attitudes: Floats) -> Floats:
        pose = self.idle if self.link in self.body.legs else self.poses[0]
        return self.body.sole(self.link, pose, attitudes)

    def _stepping(self, plants: list[Plant], values: Floats) -> Floats:
        """Each plant's value while it lasts. A step is off the floor before it travels."""
        stepped = np.repeat(values[:1], len(self.times), 0)
        for (before, after), difference in zip(
            pairwise(plants), np.diff(values, axis=0), strict=True
        ):
            margin = 0.1 * (after.start - before.stop)
            share = ramp(self.times, before.stop + margin, after.start - margin)
            stepped += np.multiply.outer(share, difference)
        return stepped

    def _arcs(self, plants: list[Plant], places: list[Floats]) -> Floats:
        heights = np.zeros_like(self.times)
        for (before, after), step in zip(pairwise(plants), np.diff(places, axis=0), strict=True):
            share = np.clip((self.times - before.stop) / (after.start - before.stop), 0, 1)
            height = max(self._clearance, 0.08 * np.linalg.norm(step))
            heights += height * (4 * share * (1 - share)) ** 0.75
        return heights

    @property
    def _clearance(self) -> float:
        return _LEAST_STEP_HEIGHT * self.body.character.height

    def _swung(self, swings: list[Swing]) -> Floats:
        link, reference = self.link, self.body.character.reference
        carried = change(self.poses, reference, link.carrier)
        at_ease = undone(carried[-1]) @ (link.tip(self.idle) - link.root(self.idle))
        offsets = [
            np.array([swing.out * link.side, swing.up, swing.ahead]) * link.length
            + swing.idle * at_ease
            for swing in swings
        ]
        moments = [swing.time for swing in swings]
        sag = through(moments, [swing.sag * link.length for swing in swings], self.times)
        offset = turned(carried, through(moments, offsets, self.times))
        # Swings go round the root, not through it.
        distance = through(moments, np.linalg.norm(offsets, axis=-1), self.times)
        return link.root(self.poses) + unit(offset - sag[:, None] * UP) * distance[:, None]

    def _let_go(self, plants: list[Plant], planted: Floats, swung: Floats) -> tuple[Floats, Floats]:
        """Tips that swing before the first plant and after the last, and how held they are."""
        times, start, stop = self.times, plants[0].start, self._last_in_reach(plants[-1], planted)
        away = np.maximum(start - times, times - stop)
        hold = ramp(away, _LETTING_GO, 0.1 * _LETTING_GO)
        tips = swung + hold[:, None] * (planted - swung)
        # What is out of reach is pulled along.
        offsets = tips - self.link.root(self.poses)
        excess = np.maximum(np.linalg.norm(offsets, axis=-1) - 0.98 * self.link.length, 0)
        tips -= unit(offsets) * (excess * ramp(away, 0, 0.05) * ramp(times, 1, 0.9))[:, None]
        rise = np.sqrt(np.clip(away / 0.08, 0, 1)) * ramp(times, 0, 0.12) * ramp(times, 1, 0.8)
        least = np.where(times < 0.8, planted[:, 1] + self._clearance * rise, tips[:, 1])
        tips[:, 1] = np.maximum(tips[:, 1], least)
        return tips, hold

    def _last_in_reach(self, plant: Plant, planted: Floats) -> float:
        """When the plant ends: sooner than written, if the body rises away from it."""
        if plant.when is None:
            return plant.stop
        far = (
            np.linalg.norm(planted - self.link.root(self.poses), axis=-1) > 0.98 * self.link.length
        )
        leaving = far[1:] & (self.times[:-1] >= plant.when)
        return min(plant.stop, self.times[:-1][leaving].min(initial=1.0))

    def _swivel(self, track: Track) -> Floats:
        link = self.link
        outward = np.sign(np.cross(link.aim, link.pole)[0] * link.side) or 1.0
        keys = {}
        for item in track:
            moments = (item.time,) if isinstance(item, Swing) else (item.start, min(item.stop, 0.7))
            keys |= dict.fromkeys(moments, np.radians(item.swivel) * outward)
        moments = sorted(keys)
        keyed = through(moments, [keys[moment] for moment in moments], self.times)
        ease = ramp(self.times, 0.65, 0.97)
        return keyed + ease * (swivel_of(self.body, link, self.idle) - keyed)


def _angles(plants: list[Plant]) -> Floats:
    return np.array([(plant.pitch, plant.yaw) for plant in plants], dtype=float).T
