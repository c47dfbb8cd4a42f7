"""Renders the sample scenes and the teapot into models/sample_photos: python benchmarks/demo_pictures.py [NAME ...]

Everything in them is made here, so they carry the pack's own licence. SAMPLES=4 gives a quick look.
"""

import os
import sys
from pathlib import Path

import cv2
import mitsuba as mi
import numpy as np
from path_tracing import Shot, Sun, camera_of, developed, rgb, sun_of
from PIL import Image
from scipy.interpolate import make_interp_spline

mi.set_variant("scalar_rgb")
FOLDER = Path(__file__).resolve().parents[1] / "models" / "sample_photos"
SIZE, SAMPLES = (600, 450), int(os.environ.get("SAMPLES", 64))
AROUND = np.linspace(0, 2 * np.pi, 65)
Place = mi.ScalarTransform4f


def clouds(seed, finest=2, roughness=1.0):
    """1024×1024 noise with detail at every scale, and a deviation of 1."""
    random = np.random.default_rng(seed)
    sides = [side for side in (4, 8, 16, 32, 64, 128, 256, 512) if side * finest <= 1024]
    octaves = (random.standard_normal((side, side)) / side**roughness for side in sides)
    noise = sum(cv2.resize(one, (1024, 1024), interpolation=cv2.INTER_CUBIC) for one in octaves)
    return (noise / noise.std())[..., None]


def marble(seed, stone, vein):
    across = np.linspace(0, 1, 1024)[:, None, None] + np.linspace(0, 0.7, 1024)[:, None]
    veins = sum(np.exp(-np.abs(np.sin(k * across + 0.9 * clouds(seed + k))) * k) * 6 / k for k in (9, 17))
    return (stone + (veins * (0.7 + 0.3 * clouds(seed))).clip(0, 1) * np.subtract(vein, stone)) * (1 + 0.03 * clouds(1))


def plaster(seed, colour):
    return np.multiply(colour, 1 + 0.06 * clouds(seed, roughness=0.3))


def tiles(colour):
    random, inside = np.random.default_rng(3), np.arange(1024) % 64 > 2
    glaze = (colour * random.uniform(0.8, 1.15, (16, 16, 1)) * random.uniform(0.95, 1.05, (16, 16, 3))).repeat(64, 0)
    return np.where((inside & inside[:, None])[..., None], glaze.repeat(64, 1) * (1 + 0.05 * clouds(2, 2, 0.4)), 0.72)


def paint(colour, roughness=None):
    """`colour` is RGB, or a picture."""
    if np.ndim(colour) == 3:
        colour = {"type": "bitmap", "bitmap": mi.Bitmap(colour.clip(0, 0.92).astype(np.float32)), "raw": True}
    else:
        colour = rgb(colour)
    glossy = {"type": "roughplastic", "diffuse_reflectance": colour, "alpha": roughness, "distribution": "ggx"}
    return {"type": "twosided", "bsdf": glossy if roughness else {"type": "diffuse", "reflectance": colour}}


def surface(grid, bsdf):
    """A mesh from rows×columns×3 points."""
    rows, columns = grid.shape[:2]
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    faces = corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict(bsdf)
    mesh = mi.Mesh("surface", rows * columns, 2 * len(faces), properties, True, True)
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"], buffers["faces"] = grid.astype(np.float32).ravel(), faces.astype(np.uint32).ravel()
    buffers["vertex_texcoords"] = np.dstack(
        np.meshgrid(*(np.linspace(0, 1, n, dtype="f") for n in (columns, rows)))
    ).ravel()
    buffers.update()
    return mesh


def smooth(points):
    return make_interp_spline(np.linspace(0, 1, len(points)), points, min(len(points) - 1, 2))(np.linspace(0, 1, 60))


def turned(profile, bsdf, at=(0, 0, 0), size=1, lying=None):
    """From the radius and height of points on its profile. `lying` is the direction in which it lies on its side."""
    radius, height = size * smooth(profile).T[..., None]
    radius = radius.clip(1e-3)
    grid = np.dstack([-radius * np.sin(AROUND), height + 0 * AROUND, -radius * np.cos(AROUND)])
    if lying is not None:
        grid = grid @ np.array(Place().rotate([0, 1, 0], lying).rotate([0, 0, 1], 90).matrix)[:3, :3].T
    return surface(grid + at, bsdf)


def tube(points, bsdf, turn=0):
    """From the x, y and radius of points along it. It is then turned about the upright axis."""
    x, y, radius = smooth(points).T[..., None]
    angle, out = np.arctan2(np.gradient(y, axis=0), np.gradient(x, axis=0)), radius * np.cos(AROUND)
    grid = np.dstack([x + np.sin(angle) * out, y - np.cos(angle) * out, radius * np.sin(AROUND)])
    return surface(grid @ np.array(Place().rotate([0, 1, 0], turn).matrix)[:3, :3].T, bsdf)


def leaf(start, end, width, facing=(0, 1, 0)):
    along, across = np.linspace(0, 1, 12)[:, None, None], np.linspace(-1, 1, 5)[:, None]
    side = np.cross(np.subtract(end, start), facing)
    blade = (
        width
        * np.sin(np.pi * (0.02 + 0.96 * along))
        * (across * side / np.linalg.norm(side) + 0.3 * across**2 * facing)
    )
    return surface(start + along * np.subtract(end, start) + blade, paint((0.04, 0.16, 0.03), 0.2))


def frond(start, end, length, facing):
    """A palm's leaf."""
    axis = np.subtract(end, start)
    side = np.cross(axis, facing)
    for along in np.linspace(0.1, 1, 11):
        for sign in (-1, 1):
            reach = sign * side / np.linalg.norm(side) * (1.05 - along**3) + 0.7 * axis / np.linalg.norm(axis)
            yield leaf(start + along * axis, start + along * axis + length * reach, 0.055 * length, facing)


def block(centre, sides, bsdf, turn=0):
    place = Place().translate(centre).rotate([0, 1, 0], turn).scale([side / 2 for side in sides])
    return {"type": "cube", "to_world": place, "bsdf": bsdf}


def floor(bsdf, side=4, turn=0):
    return {
        "type": "rectangle",
        "to_world": Place().rotate([0, 1, 0], turn).rotate([1, 0, 0], -90).scale(side),
        "bsdf": bsdf,
    }


def wall(bsdf, z):
    return {"type": "rectangle", "to_world": Place().translate([0, 2, z]).scale(4), "bsdf": bsdf}


def lemon(x, z, lying):
    profile = [(0, -1.35), (0.2, -1.2), (0.7, -0.8), (1, 0), (0.75, 0.75), (0.25, 1.15), (0, 1.3)]
    return turned(profile, paint(plaster(5, (0.9, 0.62, 0.02)), 0.25), (x, 0.17, z), 0.17, lying)


def macaron(x, y, z, colour):
    shell = [(0, 0), (0.8, 0), (0.98, 0.18), (1, 0.36), (0.8, 0.4)]
    yield turned(shell, paint(colour), (x, y, z), 0.17)
    yield turned([(0.85, 0.3), (0.93, 0.5), (0.85, 0.7)], paint((0.85, 0.78, 0.62)), (x, y, z), 0.17)
    yield turned(
        [(0.8, 0.6), (1, 0.64), (0.97, 0.82), (0.7, 1), (0.3, 1.07), (0, 1.08)], paint(colour, 0.4), (x, y, z), 0.17
    )


VASE = [(0.1, 0), (0.2, 0.1), (0.27, 0.38), (0.2, 0.66), (0.08, 0.84), (0.075, 0.94), (0.1, 1)]
ABOVE = {"pitch": 52, "distance": 5.2, "field": 30, "aim": 0}
LEVEL = {"pitch": 15, "distance": 5.6, "field": 28, "aim": 0.42}


def sunny_tiles():
    things = [floor(paint(tiles((0.1, 0.4, 0.42)), 0.2), 2.6, 24), lemon(1.0, -0.55, 30), lemon(1.12, -0.12, -40)]
    things += [lemon(-1.05, -0.85, 70), leaf((0.8, 0.02, -0.7), (0.45, 0.06, -1.0), 0.09)]
    things += frond((3.3, 1.6, 0.2), (2.3, 1.6, -0.15), 0.42, (0, 1, 0))
    return Shot(None, (0.3, 0.36, 0.45), sun=Sun(120, 42, 0.4, (4.2, 3.8, 3.2)), **ABOVE), things


def marble_table():
    plate = [(0, 0.02), (0.5, 0.02), (0.75, 0.04), (1, 0.14), (0.98, 0.1), (0.6, 0)]
    things = [floor(paint(marble(4, (0.8, 0.79, 0.77), (0.36, 0.35, 0.36)), 0.15), 2.2)]
    things += [turned(plate, paint((0.3, 0.42, 0.36), 0.1), (1.0, 0, -0.6), 0.6)]
    for x, z, colour in (
        (0.82, -0.48, (0.85, 0.35, 0.4)),
        (1.18, -0.5, (0.85, 0.6, 0.2)),
        (0.98, -0.8, (0.5, 0.62, 0.25)),
    ):
        things += macaron(x, 0.02, z, colour)
    cloth = paint(plaster(7, (0.03, 0.07, 0.16)))
    things += [block((-1.35, y, -0.75), (0.95, 0.015, 1.3), cloth, -20) for y in (0.008, 0.11)]
    things += [block((-1.35, 0.06, -0.75), (0.91, 0.09, 1.26), paint((0.85, 0.8, 0.68)), -20)]
    return Shot(None, (0.5, 0.52, 0.55), sun=Sun(120, 42, 16, (3.1, 2.95, 2.7)), **ABOVE), things


def terrace():
    things = [floor(paint(plaster(8, (0.72, 0.62, 0.5)))), wall(paint(plaster(9, (0.72, 0.3, 0.17))), -1.3)]
    things += [block((1.25, 0.13, -0.95), (1.1, 0.26, 0.7), paint(plaster(6, (0.74, 0.66, 0.55))))]
    things += [turned(VASE, paint((0.8, 0.76, 0.68)), (1.08, 0.26, -0.9), 0.8), lemon(-1.28, -1.0, 20)]
    things += frond((-2.9, 2.3, -0.75), (-1.75, 1.65, -0.75), 0.42, (0, 0, 1))
    return Shot(None, (0.3, 0.34, 0.42), sun=Sun(-65, 36, 0.35, (4.2, 3.8, 3.2)), **LEVEL), things


def evening():
    things = [floor(paint(marble(11, (0.006, 0.014, 0.012), (0.12, 0.1, 0.06)), 0.025), 2.5)]
    flutes = paint((0.03, 0.12, 0.1), 0.3)
    things += [turned([(0.075, 0), (0.075, 3)], flutes, (x, 0, -1.5)) for x in np.arange(-2.2, 2.3, 0.15)]
    brass = {"type": "roughconductor", "material": "Au", "alpha": 0.2}
    things += [wall(flutes, -1.5), turned(VASE, brass, (-1.05, 0, -0.7), 1.05)]
    things += [
        {
            "type": "sphere",
            "center": [1.1, 0.44, -0.75],
            "radius": 0.24,
            "emitter": {"type": "area", "radiance": rgb((3, 1.3, 0.45))},
        }
    ]
    things += [turned([(0.17, 0), (0.15, 0.1), (0.1, 0.24)], brass, (1.1, 0, -0.75))]
    return Shot(None, (0.1, 0.09, 0.08), sun=Sun(-40, 45, 14, (2.6, 2.1, 1.5)), **LEVEL | {"aim": 0.25}), things


def pot(turn=0):
    x, y = np.meshgrid(*[np.linspace(0, 1, 1024)] * 2)
    scales = np.hypot((x * 22 + np.floor(y * 15) / 2) % 1 - 0.5, (y * 15 % 1 - 1) * 0.55)
    blue, white = (0.01, 0.04, 0.3), (0.86, 0.86, 0.84)
    inked = (
        ((np.abs(scales % 0.25 - 0.19) < 0.06) & (y > 4 / 15) & (y < 10 / 15)) | (np.abs(y - 0.72) < 0.012) | (y < 0.1)
    )
    glaze, china = paint(blue, 0.05), paint(white, 0.05)
    body = [(0.23, 0), (0.25, 0.04), (0.37, 0.16), (0.42, 0.34), (0.37, 0.54), (0.24, 0.66), (0.19, 0.69)]
    things = [turned(body, paint(np.where(inked[..., None], blue, white), 0.05))]
    things += [turned([(0.21, 0.68), (0.19, 0.72), (0.05, 0.77), (0.03, 0.8), (0.06, 0.85), (0, 0.89)], glaze)]
    things += [tube([(0.33, 0.24, 0.11), (0.52, 0.33, 0.07), (0.6, 0.53, 0.045), (0.71, 0.66, 0.035)], china, turn)]
    things += [
        tube(
            [
                (-0.33, 0.55, 0.035),
                (-0.58, 0.62, 0.032),
                (-0.68, 0.43, 0.03),
                (-0.55, 0.24, 0.028),
                (-0.36, 0.19, 0.03),
            ],
            glaze,
            turn,
        )
    ]
    return things


def teapot():
    things = pot()
    grain = cv2.resize(clouds(12, 2, 0.2)[:, :40], (1024, 1024), interpolation=cv2.INTER_CUBIC)[..., None]
    things += [
        floor(paint((0.36, 0.27, 0.18) * (1 + 0.15 * grain)), 2.5, 8),
        wall(paint(plaster(13, (0.4, 0.41, 0.38))), -1.6),
    ]
    return Shot(None, (0.6, 0.6, 0.6), sun=Sun(-50, 42, 14, (2.2, 2.2, 2.2)), **LEVEL | {"field": 20}), things


def teapot_turned():
    things = [*pot(-48), floor(paint(plaster(14, (0.42, 0.3, 0.26)))), wall(paint(plaster(15, (0.3, 0.2, 0.17))), -1.6)]
    return Shot(None, (0.6, 0.6, 0.6), sun=Sun(-40, 48, 16, (2.2, 2.2, 2.2)), **LEVEL | {"field": 20}), things


def teapot_from_behind():
    things = [*pot(205), floor(paint(tiles((0.22, 0.3, 0.24))), 3, 15), wall(paint(plaster(16, (0.3, 0.34, 0.3))), -2)]
    return Shot(
        None, (0.6, 0.6, 0.6), sun=Sun(40, 50, 16, (2.2, 2.2, 2.2)), **LEVEL | {"field": 20, "pitch": 21}
    ), things


def table():
    """In soft light, with room for the teapot, a white vase to read the light from, and a lemon to stand in front."""
    things = [floor(paint(plaster(8, (0.7, 0.6, 0.48)))), wall(paint(plaster(9, (0.66, 0.3, 0.19))), -1.3)]
    things += [block((1.25, 0.13, -0.95), (1.1, 0.26, 0.7), paint(plaster(6, (0.74, 0.66, 0.55))))]
    things += [turned(VASE, paint((0.8, 0.79, 0.77)), (1.08, 0.26, -0.9), 0.8)]
    things += [lemon(-1.22, -0.9, 20), lemon(0.62, 1.05, -25)]
    return Shot(None, (0.55, 0.56, 0.58), sun=Sun(-50, 48, 22, (2.3, 2.2, 2.05)), **LEVEL), things


def save_depth(size):
    """Of the table with the teapot on it, near in white, as depth ControlNets take it."""
    shot, things = table()
    world = {"type": "scene", "integrator": {"type": "depth"}, "camera": camera_of(shot, size, 4)}
    scene = mi.load_dict(world | {f"thing{number}": one for number, one in enumerate(things + pot())})
    nearness = 1 / np.array(mi.render(scene))[..., 0]
    levels = cv2.normalize(nearness, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    Image.fromarray(levels).save(FOLDER / "table_depth.jpg", quality=92)


SHOTS = sunny_tiles, marble_table, terrace, evening, teapot, teapot_turned, teapot_from_behind, table
PICTURES = {one.__name__: one for one in SHOTS}

for name in sys.argv[1:] or PICTURES:
    shot, things = PICTURES[name]()
    size = (1000, 750) if name == "table" else SIZE
    if name == "table":
        save_depth(size)
    world = {"sky": {"type": "constant", "radiance": rgb(shot.environment)}, "sun": sun_of(shot.sun)}
    world |= {"integrator": {"type": "path", "max_depth": 4}, "camera": camera_of(shot, size, SAMPLES)}
    scene = mi.load_dict({"type": "scene"} | world | {f"thing{number}": one for number, one in enumerate(things)})
    light = np.array(mi.render(scene))[..., :3]
    # A camera's curve: highlights roll off, and single bright samples go.
    light = np.minimum(light, 1.4 * cv2.medianBlur(light, 3) + 0.01)
    picture = developed(light / (1 + light**3) ** (1 / 3))
    picture = cv2.bilateralFilter(picture, 5, 0.06, 1.5)
    Image.fromarray(np.rint(picture * 255).astype(np.uint8)).save(FOLDER / f"{name}.jpg", quality=92, subsampling=0)
