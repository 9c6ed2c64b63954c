"""Whether a body stands or lies, and which way up. Only joints are asked, never the floor, so the
answers hold for a clip that floats and for a rig with no skin of its own."""

import numpy as np

from ..blend import GET_UP_CLIPS, Lying
from ..character import Character
from ..clip import Clip
from ..transforms import Floats, Mask, unit
from .body import Body

STANDING_CARRIAGE = 0.7
_ON_A_SIDE = 0.4  # a belly that points less far up or down than this points sideways


def carriage(body: Body, poses: Floats) -> Floats:
    """How high the pelvis is above the lowest limb, as a share of that in the reference pose."""
    bones = [body.hips, *(bone for link in body.limbs for bone in (link.lower, link.last))]
    joints = np.flatnonzero(body.below([link.upper for link in body.legs])).tolist()
    bones = [bone for bone in bones + joints if bone >= 0 and _is_body(body, bone)]

    def clearance(poses: Floats) -> Floats:
        return body.pelvis(poses)[..., 1] - poses[..., bones, 1, 3].min(-1)

    standing = clearance(body.character.reference)
    if standing < 0.05 * body.character.height:
        return np.ones(poses.shape[:-3])
    return clearance(poses) / standing


def _is_body(body: Body, bone: int) -> bool:
    return body.skeleton.names[bone] not in body.character.controls


def stands(body: Body, poses: Floats) -> Mask:
    return (body.sky(poses)[..., 1] > 0.6) & (carriage(body, poses) > STANDING_CARRIAGE)


def _feet_are_under(body: Body, pose: Floats) -> bool:
    slopes = [unit(link.tip(pose) - link.root(pose))[1] for link in body.legs]
    return body.rises_like_us and max(slopes) < -0.7


def why_not_lying(body: Body, pose: Floats, lying: Lying) -> str:
    """How a get-up that began in this pose would start wrongly; "" if it would not."""
    upright, belly = body.sky(pose)[1], body.sky(pose) @ body.belly
    legless_crawler = not body.legs and body.level < 45
    if stands(body, pose) and not legless_crawler:
        return "standing"
    if body.level > 60 and (upright > 0.75 or _feet_are_under(body, pose)):
        return "sitting or crouching"
    if lying == "face_up" and belly < -_ON_A_SIDE:
        return "face down"
    if lying == "face_down" and belly > _ON_A_SIDE:
        return "face up"
    return ""


def gets_up(body: Body, clip: Clip, lying: Lying) -> bool:
    """Whether the clip starts lying this way, or on a side, and ends standing."""
    if why_not_lying(body, clip.poses[0], lying) or not stands(body, clip.poses[-1]):
        return False
    # With no legs, lying on the belly is standing: only the name can tell a get-up from the rest.
    if stands(body, clip.poses[0]):
        return clip.name == GET_UP_CLIPS[lying]
    floor = body.outline.lowest(clip.poses[[0, -1]])
    return bool(floor[0] - floor[1] < 0.1 * body.character.height)


def offers(body: Body, lying: Lying) -> list[str]:
    """The clips that could be this get-up; those that lie most squarely come first."""
    sign = -1 if lying == "face_up" else 1
    clips = [clip for clip in body.character.clips if gets_up(body, clip, lying)]
    clips.sort(key=lambda clip: sign * float(body.sky(clip.poses[0]) @ body.belly))
    return [clip.name for clip in clips]


def offer_get_ups(character: Character) -> dict[Lying, list[str]]:
    """The character's own clips that could be each get-up, judged by what they do."""
    body = Body(character)
    return {lying: offers(body, lying) for lying in GET_UP_CLIPS}
