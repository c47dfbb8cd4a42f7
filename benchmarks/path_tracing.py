"""Path-traced truth, by Mitsuba: a thing on a floor, under a measured environment or a sun. Renders are kept on disk.

The floor is the plane y = 0, and the camera looks along −z. A thing's longest side is 1. Pictures are linear light;
`developed` makes a photo of one. This is no benchmark itself. It needs `pip install ".[benchmark]"`.
"""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cache
from math import cos, radians, sin, tan

import common
import cv2
import numpy as np
from skimage import data

from scenemate.models.imaging.pixels import blur_where, mix
from support.comfyui import CACHE

SCANNED = "003_cracker_box", "005_tomato_soup_can", "006_mustard_bottle", "painted_wooden_stool"
ENVIRONMENTS = "lebombo", "rooitou_park", "st_fagans_interior", "studio_small_03", "venice_sunset"
CAMERA = "pitch", "distance", "field", "aim", "size"  # of a shot's fields
# Turned on a lathe: radius and height of each point of the profile.
TURNED = {
    "bottle": [(0.15, 0), (0.16, 0.03), (0.16, 0.55), (0.13, 0.65), (0.055, 0.76), (0.05, 1)],
    "vase": [(0.14, 0), (0.26, 0.15), (0.32, 0.38), (0.27, 0.6), (0.12, 0.8), (0.12, 0.9), (0.18, 1)],
    "mug": [(0.38, 0), (0.42, 0.05), (0.42, 1)],
    "bowl": [(0.22, 0), (0.24, 0.04), (0.4, 0.18), (0.48, 0.33), (0.5, 0.45)],
    "lamp": [(0.2, 0), (0.2, 0.04), (0.03, 0.07), (0.03, 0.6), (0.3, 0.6), (0.16, 1)],
    "ball": [(0.5 * sin(angle), 0.5 - 0.5 * cos(angle)) for angle in np.linspace(0.05, 3.09, 16)],
}


def _legs(across, along, side, height):
    return [((x, height / 2, z), (side, height, side)) for x in (-across, across) for z in (-along, along)]


# Built of blocks: the centre and the sides of each.
BUILT = {
    "carton": [((0, 0.5, 0), (0.5, 1, 0.4))],
    "crate": [((0, 0.3, 0), (1, 0.6, 0.65))],
    "sheet": [((0, 0.003, 0), (1, 0.006, 0.7))],
    "table": [((0, 0.66, 0), (1, 0.08, 0.65)), *_legs(0.43, 0.26, 0.08, 0.62)],
    "chair": [((0, 0.46, 0), (0.5, 0.07, 0.5)), ((0, 0.74, -0.22), (0.5, 0.52, 0.06)), *_legs(0.21, 0.21, 0.06, 0.43)],
    "horse": [((0, 0.5, 0), (0.75, 0.3, 0.26)), ((0.38, 0.75, 0), (0.26, 0.3, 0.18)), *_legs(0.3, 0.08, 0.09, 0.36)],
}


@dataclass(frozen=True)
class Thing:
    name: str  # of SCANNED, TURNED or BUILT
    turn: float = 0  # degrees about the vertical
    colour: tuple = (0.8, 0.8, 0.8)  # the albedo of one that is not scanned
    at: tuple = (0, 0)  # x and z
    size: float = 1


@dataclass(frozen=True)
class Sun:
    azimuth: float  # degrees: 0 is behind the camera, and 90 to its right
    elevation: float = 45
    radius: float = 0.5  # degrees; a window or a softbox has 10 or more
    strength: tuple = (3, 3, 3)  # irradiance, facing it

    @property
    def direction(self):
        around, up = radians(self.azimuth), radians(self.elevation)
        return np.array([sin(around) * cos(up), sin(up), cos(around) * cos(up)])


@dataclass(frozen=True)
class Shot:
    thing: Thing | None
    environment: str | tuple = (0.3, 0.3, 0.3)  # of ENVIRONMENTS, or the radiance of an even sky
    environment_turn: float = 0
    sun: Sun | None = None
    props: tuple = ()  # other things, which stay when the thing is taken away
    floor: tuple = (0.5, 0.5, 0.5)  # albedo
    texture: str = ""  # brick, grass or gravel: scikit-image's, under the floor's colour
    roughness: float | None = None  # of a polished floor: 0.02 mirrors, and 0.3 has a sheen
    floor_radius: float = 50
    pitch: float = 20  # degrees by which the camera looks down
    distance: float = 5
    field: float = 40  # degrees across
    aim: float = 0.35  # the height that it looks at
    size: tuple = (320, 240)
    samples: int = 16
    bounces: int = 3

    @property
    def empty(self):
        return replace(self, thing=None)

    @property
    def eye(self):
        down = radians(self.pitch)
        return np.array([0, self.aim + self.distance * sin(down), self.distance * cos(down)])

    def pixel(self, point):
        """Where a point of the world is in the picture."""
        down = radians(self.pitch)
        axes = np.array([[1, 0, 0], [0, -cos(down), sin(down)], [0, -sin(down), -cos(down)]])
        x, y, depth = axes @ (np.asarray(point) - self.eye)
        focal = self.size[0] / 2 / tan(radians(self.field) / 2)
        return self.size[0] / 2 + focal * x / depth, self.size[1] / 2 + focal * y / depth


def traced(shot):
    """H×W×3, linear."""
    return _kept("light", shot, lambda: _render(shot, _world(shot), {"max_depth": shot.bounces + 1})[..., :3])


def enlarged(shot, times):
    """H×W×4 at `times` the size: linear light and the thing's cover. The light is traced small, and the paint large."""
    large = replace(shot, size=(shot.size[0] * times, shot.size[1] * times), samples=4)
    paint, small_paint = _paint(large), _paint(shot)
    light, cover = traced(shot) / (small_paint[..., :3] + 1e-4), small_paint[..., 3]
    # The tracer's noise is smoothed away on the thing and on the floor apart, and each is carried past the outline.
    on, off = (cv2.resize(blur_where(light, np.float32(one > 0.99), 2), large.size) for one in (cover, 1 - cover))
    return np.dstack([paint[..., :3] * mix(off, on, paint[..., 3]), paint[..., 3]])


def _paint(shot):
    """Albedo, with the floor's where there is no thing; and the thing's cover. No light has a part in it."""
    alone = Shot(shot.thing, **{key: getattr(shot, key) for key in (*CAMERA, "samples")})

    def render():
        albedo = _render(alone, {"thing": _shape(shot.thing)}, {"type": "aov", "aovs": "a:albedo,n:geo_normal"})
        return np.dstack([albedo[..., -6:-3], np.linalg.norm(albedo[..., -3:], axis=2).clip(0, 1)])

    paint = _kept("albedo", alone, render) if shot.thing else np.zeros((*shot.size[::-1], 4), np.float32)
    paint[..., :3] += (1 - paint[..., 3:]) * shot.floor
    return paint


def matte(shot):
    """H×W: the thing's cover of each pixel, were nothing in front of it."""
    alone = Shot(shot.thing, **{key: getattr(shot, key) for key in CAMERA})
    return _kept("matte", alone, lambda: _render(alone, {"thing": _shape(shot.thing)}, {"max_depth": 2})[..., 3])


def developed(light, gain=1):
    """A photo in sRGB. `gain` is the exposure, or one for each channel."""
    light = (light * np.asarray(gain)).clip(0, 1)
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055).astype(np.float32)


def vertices(thing):
    """N×3, in the world."""
    points = _mesh(thing.name)[0]
    low, high = points.min(axis=0), points.max(axis=0)
    points = (points - ((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2)) * thing.size / (high - low).max()
    c, s = cos(radians(thing.turn)), sin(radians(thing.turn))
    return points @ np.array([[c, 0, -s], [0, 1, 0], [s, 0, c]]) + (thing.at[0], 0, thing.at[1])


def _kept(kind, shot, render):
    source = hashlib.sha256(repr((shot, TURNED, BUILT)).encode()).hexdigest()[:20]
    file = CACHE / "traced" / f"{kind}-{source}.npy"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, render())
    return np.load(file)


@cache
def _mitsuba():
    import mitsuba

    mitsuba.set_variant("scalar_rgb")
    return mitsuba


def camera_of(shot, size, samples):
    return {
        "type": "perspective",
        "fov": shot.field,
        "to_world": _mitsuba().ScalarTransform4f().look_at(shot.eye.tolist(), [0, shot.aim, 0], [0, 1, 0]),
        "film": {
            "type": "hdrfilm",
            "pixel_format": "rgba",
            "rfilter": {"type": "box"},
            "width": size[0],
            "height": size[1],
        },
        "sampler": {"type": "multijitter", "sample_count": samples},
    }


def sun_of(sun):
    far, sine = 200, sin(radians(sun.radius))
    glow = {"type": "area", "radiance": rgb(np.divide(sun.strength, np.pi * sine**2))}
    return {"type": "sphere", "center": list(far * sun.direction), "radius": far * sine, "emitter": glow}


def _render(shot, world, integrator):
    mi, camera = _mitsuba(), camera_of(shot, shot.size, shot.samples)
    scene = mi.load_dict({"type": "scene", "integrator": {"type": "path"} | integrator, "camera": camera} | world)
    return np.array(mi.render(scene))


def _world(shot):
    mi = _mitsuba()
    place = mi.ScalarTransform4f
    colour = rgb(shot.floor)
    if shot.texture:
        pattern = (getattr(data, shot.texture)()[..., None] / 255) ** 2.2
        albedo = mi.Bitmap((pattern / pattern.mean() * shot.floor).clip(0, 0.95).astype(np.float32))
        colour = {"type": "bitmap", "bitmap": albedo, "raw": True, "to_uv": place().scale(shot.floor_radius / 1.5)}
    paint = {"type": "diffuse", "reflectance": colour}
    if shot.roughness is not None:
        paint = {"type": "roughplastic", "diffuse_reflectance": colour, "alpha": shot.roughness, "int_ior": 1.8}
    flat = place().rotate([1, 0, 0], -90).scale(shot.floor_radius)
    world = {"floor": {"type": "rectangle", "to_world": flat, "bsdf": paint}}
    if isinstance(shot.environment, str):
        file = common.photos() / "render" / "lights" / f"{shot.environment}_1k.hdr"
        turned = place().rotate([0, 1, 0], shot.environment_turn)
        world["sky"] = {"type": "envmap", "filename": str(file), "to_world": turned}
    elif any(shot.environment):
        world["sky"] = {"type": "constant", "radiance": rgb(shot.environment)}
    if shot.sun:
        world["sun"] = sun_of(shot.sun)
    return world | {f"thing{number}": _shape(one) for number, one in enumerate((shot.thing, *shot.props)) if one}


def rgb(colour):
    return {"type": "rgb", "value": [float(one) for one in colour]}


def _shape(thing):
    mi = _mitsuba()
    _, faces, uv, picture = _mesh(thing.name)
    colour = {"type": "bitmap", "filename": str(picture)} if picture else rgb(thing.colour)
    paint = mi.Properties()
    paint["bsdf"] = mi.load_dict({"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": colour}})
    points, smooth = vertices(thing), thing.name not in BUILT
    mesh = mi.Mesh(thing.name, len(points), len(faces), paint, smooth, uv is not None)
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"], buffers["faces"] = points.astype(np.float32).ravel(), faces.astype(np.uint32).ravel()
    if uv is not None:
        buffers["vertex_texcoords"] = uv.ravel()
    buffers.update()
    return mesh


@cache
def _mesh(name):
    """Points, triangles, and for a scanned thing its texture coordinates and the file of its texture."""
    if name in SCANNED:
        return _scanned(common.photos() / "render" / "objects" / name / "model.gltf")
    if name in BUILT:
        corners = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
        sides = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
        points = np.concatenate([corners * size + centre for centre, size in BUILT[name]])
        quads = np.concatenate([sides + start for start in range(0, len(points), 8)])
    else:
        steps, (*_, rim) = 48, TURNED[name]
        profile = [(1e-4, 0), *TURNED[name], rim, (1e-4, rim[1])]
        angles = np.linspace(0, 2 * np.pi, steps, endpoint=False)
        points = np.array([(radius * sin(a), height, radius * cos(a)) for radius, height in profile for a in angles])
        ring = np.array([(k, (k + 1) % steps, (k + 1) % steps + steps, k + steps) for k in range(steps)])
        rings = [number for number in range(len(profile) - 1) if profile[number] != profile[number + 1]]
        quads = np.concatenate([ring + steps * number for number in rings])
    return points, np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]), None, None


def _scanned(file):
    model = json.loads(file.read_text(encoding="utf-8"))
    raw = (file.parent / model["buffers"][0]["uri"]).read_bytes()

    def read(number, width):
        accessor = model["accessors"][number]
        start = model["bufferViews"][accessor["bufferView"]]["byteOffset"] + accessor.get("byteOffset", 0)
        kind = {5123: np.uint16, 5125: np.uint32, 5126: np.float32}[accessor["componentType"]]
        return np.frombuffer(raw, kind, accessor["count"] * width, start).reshape(-1, width).copy()

    part = model["meshes"][0]["primitives"][0]
    texture = model["textures"][model["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["index"]]
    points, uv = read(part["attributes"]["POSITION"], 3), read(part["attributes"]["TEXCOORD_0"], 2)
    return points, read(part["indices"], 1).reshape(-1, 3), uv, file.parent / model["images"][texture["source"]]["uri"]
