"""Face speed on one core: both forms of ICP beside small_gicp, and preparing a scan.

python benchmarks/face.py
"""

import numpy as np
import small_gicp
from threadpoolctl import threadpool_limits
from timing import report, seconds

from visavox.core import Modality, Model, Scan, load_matcher
from visavox.demo import faces
from visavox.face import grid, icp, paper, point_icp

POINTS, PEOPLE, P_RATE = 1024, 16, 0.8


def peer_seconds(clouds, fixed, kind, iterations):
    """One registration with the tree and normals built beforehand, scaled to exactly `iterations`."""
    sources, target = [small_gicp.PointCloud(points) for points in clouds], small_gicp.PointCloud(fixed)
    tree = small_gicp.KdTree(target)
    small_gicp.estimate_normals(target, tree)
    options = {"max_correspondence_distance": 20.0, "rotation_epsilon": 0.0, "translation_epsilon": 0.0}

    def run():
        return [
            small_gicp.align(target, source, tree, registration_type=kind, max_iterations=iterations, **options)
            for source in sources
        ]

    done = np.mean([result.iterations + 1 for result in run()])  # it stops early when a step fails to help
    return seconds(run) / len(clouds) * iterations / done


def faces_to_register():
    """One prepared face, and the points of the others that move onto it."""
    one = paper.prepare(faces.scan(PEOPLE, smile=True))
    surfaces = [grid.points_of(paper.prepare(faces.scan(person)).depth) for person in range(PEOPLE)]
    many = [points[np.linspace(0, len(points) - 1, POINTS, dtype=int)].astype(np.float64) for points in surfaces]
    return one, many


def small_gicp_pair_seconds():
    """What the peer needs for each person in a gallery."""
    one, many = faces_to_register()
    return peer_seconds(many, one.gallery_points.points, "PLANE_ICP", 8)


def registrations():
    one, many = faces_to_register()
    fixed = one.gallery_points

    # As in a search, the one face's image of planes is built once and the others move onto it.
    planes, starts = grid.planes_of(one.depth), np.tile(np.eye(3, 4), (PEOPLE, 1, 1, 1))
    moving = np.array([points.T for points in many], np.float32)
    ours = seconds(lambda: icp.align(moving, planes, starts, P_RATE, 8), 51) / PEOPLE
    peer = peer_seconds(many, fixed.points, "PLANE_ICP", 8)
    report("default ICP, 1,024 points, 8 iterations", ours, "small_gicp", peer)

    ours = seconds(lambda: [point_icp.register(points, fixed, P_RATE, 30, -np.inf) for points in many]) / PEOPLE
    report("exact ICP, 1,024 points, 30 iterations", ours, "small_gicp", peer_seconds(many, fixed.points, "ICP", 30))


def matching():
    matcher = load_matcher(Model.shipped(Modality.FACE))
    face, rng = faces.scan(0).points, np.random.default_rng(1)
    for count in (5_000, 15_000, 500_000):
        scan = Scan(np.resize(face, (count, 3)) + rng.normal(0, 0.3, (count, 3)))
        report(f"prepare a scan of {count:,} points", seconds(lambda scan=scan: matcher.extract(scan)))
    probe, *people = (matcher.extract(faces.scan(person)) for person in range(PEOPLE + 1))
    vectors, details = np.tile([each.vector for each in people], (625, 1)), [each.details for each in people] * 8
    report("score 10,000 vectors", seconds(lambda: matcher.score(probe, vectors)))
    report("confirm a shortlist of 128", seconds(lambda: matcher.score(probe, vectors[:128], details)))


if __name__ == "__main__":
    with threadpool_limits(1):
        registrations()
        matching()
