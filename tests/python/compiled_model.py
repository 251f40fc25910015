"""Compares the numbers of a compiled model with MuJoCo's, field by field."""

import mujoco
import numpy as np

Obj = mujoco.mjtObj
OBJECT_TYPES = [
    Obj.mjOBJ_UNKNOWN,
    Obj.mjOBJ_BODY,
    Obj.mjOBJ_XBODY,
    Obj.mjOBJ_JOINT,
    Obj.mjOBJ_GEOM,
    Obj.mjOBJ_SITE,
    Obj.mjOBJ_CAMERA,
    Obj.mjOBJ_TENDON,
    Obj.mjOBJ_ACTUATOR,
]
SENSOR_TYPES = """TOUCH ACCELEROMETER VELOCIMETER GYRO FORCE TORQUE MAGNETOMETER JOINTPOS JOINTVEL
    TENDONPOS TENDONVEL ACTUATORPOS ACTUATORVEL ACTUATORFRC JOINTACTFRC TENDONACTFRC BALLQUAT
    BALLANGVEL JOINTLIMITPOS JOINTLIMITVEL JOINTLIMITFRC FRAMEPOS FRAMEQUAT FRAMEXAXIS FRAMEYAXIS
    FRAMEZAXIS FRAMELINVEL FRAMEANGVEL FRAMELINACC FRAMEANGACC SUBTREECOM SUBTREELINVEL
    SUBTREEANGMOM CONTACT CLOCK"""
FLAGS = """CONSTRAINT EQUALITY FRICTIONLOSS LIMIT CONTACT SPRING DAMPER GRAVITY CLAMPCTRL
    FILTERPARENT ACTUATION REFSAFE SENSOR EULERDAMP MULTICCD"""
MESH = int(mujoco.mjtGeom.mjGEOM_MESH)


def assert_same_model(model, reference):
    """Fails with the names of all fields in which `model` differs from MuJoCo's `reference`."""
    comparison = Comparison(model)
    for part in (
        compare_options,
        compare_bodies,
        compare_joints,
        compare_geoms,
        compare_meshes,
        compare_explicit_pairs,
        compare_tendons,
        compare_actuators,
        compare_equalities,
        compare_sensors,
        compare_keyframes,
    ):
        part(comparison, reference)
    assert not comparison.differences, "\n".join(comparison.differences)


def assert_same_contacts(model, reference, data):
    """Each of MuJoCo's contacts must be of a listed pair, with its parameters, in our order."""
    fields = Comparison(model)
    geoms = np.hstack([fields["pairs.geom1"], fields["pairs.geom2"]]).astype(int)
    index = {tuple(pair): i for i, pair in enumerate(geoms.tolist())}
    contact = data.contact
    found = np.array([index[tuple(pair)] for pair in contact.geom.tolist()], dtype=int)
    assert np.all(np.diff(found) >= 0), "the contacts are in another order"
    for name, theirs in {
        "condim": contact.dim,
        "friction": contact.friction,
        "softness": np.hstack([contact.solref, contact.solimp]),
        "solref_friction": contact.solreffriction,
        "margin": contact.includemargin,
    }.items():
        fields.same(f"pairs.{name}", theirs, rows=found)
    assert not fields.differences, "\n".join(fields.differences)
    return set(found.tolist())


class Comparison:
    def __init__(self, model):
        self.model = model
        self.fields = model._fields()
        self.differences = []

    def __getitem__(self, name):
        rows = self.fields[name]
        return np.array(rows) if rows else np.zeros((0, 1))

    def close(self, name, ours, theirs, tolerance=1e-9):
        ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
        if ours.size != theirs.size:
            self.differences.append(f"{name}: shape {ours.shape}, MuJoCo's {theirs.shape}")
        elif ours.size > 0:
            ours, theirs = ours.reshape(len(ours), -1), theirs.reshape(len(ours), -1)
            scale = np.where(np.isfinite(theirs), abs(theirs), 0).max(axis=1, keepdims=True)
            bound = tolerance * scale + 1e-13
            with np.errstate(invalid="ignore"):
                wrong = ~((ours == theirs) | (abs(ours - theirs) <= bound)).all(axis=1)
            for row in np.flatnonzero(wrong)[:1]:
                self.differences.append(f"{name}[{row}]: {ours[row]}, MuJoCo's {theirs[row]}")

    def same(self, name, theirs, rows=slice(None)):
        self.close(name, self[name][rows], theirs)

    def same_poses(self, name, positions, rotations, rows=slice(None)):
        self.same(name, np.hstack([positions, rotations])[rows], rows)

    def same_names(self, ours, element, count):
        theirs = [element(i).name for i in range(count)]
        if ours != theirs:
            self.differences.append(f"names: {ours}, MuJoCo's {theirs}")


def ranges(limited, bounds):
    return np.where(limited[:, None], bounds, [-np.inf, np.inf])


def compare_options(c, m):
    option = m.opt
    integrator = {0: 0, 1: 1, 3: 2}[option.integrator]
    fluid = [option.density, option.viscosity]
    kinds = [integrator, option.cone, option.fricmix]
    vectors = [*option.gravity, *option.wind, *option.magnetic]
    c.same("options", [option.timestep, *vectors, *fluid, option.impratio, *kinds])
    bits = [int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{name}")) for name in FLAGS.split()]
    c.same("flags", [not option.disableflags & bit for bit in bits])
    c.close("sizes", [c.model.nq, c.model.nv, c.model.nu], [m.nq, m.nv, m.nu])
    c.close("qpos0", [c.model.qpos0], m.qpos0)
    c.same("qpos_spring", m.qpos_spring)


def compare_bodies(c, m):
    c.same_names(c.model.body_names, m.body, m.nbody)
    for name in ("parent", "root", "weld", "mocap"):
        c.same(f"bodies.{name}", getattr(m, f"body_{name}id"))
    for name in ("mass", "inertia", "gravcomp", "invweight0"):
        c.same(f"bodies.{name}", getattr(m, f"body_{name}"))
    c.same_poses("bodies.pose", m.body_pos, m.body_quat)
    c.same_poses("bodies.inertial", m.body_ipos, m.body_iquat)


def compare_joints(c, m):
    c.same_names(c.model.joint_names, m.joint, m.njnt)
    armature, damping = m.dof_armature.copy(), m.dof_damping.copy()
    for i in np.flatnonzero(m.actuator_trntype <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)):
        dofs = m.dof_jntid == m.actuator_trnid[i, 0]
        armature[dofs] += m.actuator_armature[i] * m.actuator_gear[i, 0] ** 2
        damping[dofs] += m.actuator_damping[i] * m.actuator_gear[i, 0] ** 2
    for name, theirs in {
        "joints.type": m.jnt_type,
        "joints.body": m.jnt_bodyid,
        "joints.qpos_address": m.jnt_qposadr,
        "joints.dof_address": m.jnt_dofadr,
        "joints.anchor": m.jnt_pos,
        "joints.axis": m.jnt_axis,
        "joints.stiffness": m.jnt_stiffness,
        "joints.range": ranges(m.jnt_limited, m.jnt_range),
        "joints.margin": m.jnt_margin,
        "joints.limit_softness": np.hstack([m.jnt_solref, m.jnt_solimp]),
        "joints.actuator_force_range": ranges(m.jnt_actfrclimited, m.jnt_actfrcrange),
        "joints.actuator_gravcomp": m.jnt_actgravcomp,
        "dofs.joint": m.dof_jntid,
        "dofs.parent": m.dof_parentid,
        "dofs.armature": armature,
        "dofs.damping": damping,
        "dofs.frictionloss": m.dof_frictionloss,
        "dofs.friction_softness": np.hstack([m.dof_solref, m.dof_solimp]),
        "dofs.invweight0": m.dof_invweight0,
    }.items():
        c.same(name, theirs)


def compare_geoms(c, m):
    c.same("geoms.type", m.geom_type)
    if len(c["geoms.type"]) != m.ngeom:
        return
    c.same("geoms.body", m.geom_bodyid)
    c.same("geoms.friction", m.geom_friction)
    # A geom whose mesh is only drawn has no size here, as that mesh is not read.
    collides = (m.geom_contype | m.geom_conaffinity) != 0
    sized = collides | c["geoms.size"].any(axis=1)
    c.same_poses("geoms.pose", m.geom_pos, m.geom_quat, sized)
    tolerance = 1e-9 if m.nmesh == 0 else 1e-6  # MuJoCo pads the bounds of a mesh
    c.close("geoms.size", c["geoms.size"][sized], m.geom_size[sized], tolerance)
    c.close("geoms.radius", c["geoms.bounding_radius"][sized], m.geom_rbound[sized], tolerance)
    for name, theirs in {"type": m.site_type, "body": m.site_bodyid, "size": m.site_size}.items():
        c.same(f"sites.{name}", theirs)
    c.same_poses("sites.pose", m.site_pos, m.site_quat)
    c.same("cameras.body", m.cam_bodyid)
    c.same_poses("cameras.pose", m.cam_pos, m.cam_quat)


def compare_meshes(c, m):
    for i, ours in enumerate(c.fields.get("height_fields", [])):
        rows, columns, start = m.hfield_nrow[i], m.hfield_ncol[i], m.hfield_adr[i]
        c.close("height_fields.size", [ours[:6]], [rows, columns, *m.hfield_size[i]])
        c.close("heights", [ours[6:]], m.hfield_data[start : start + rows * columns])
    if len(c["geoms.type"]) != m.ngeom:
        return
    collides = (m.geom_contype | m.geom_conaffinity) != 0
    shapes = c["geoms.shape"][:, 0].astype(int)
    geoms = np.flatnonzero(collides & (m.geom_type == MESH))
    for shape, mesh in {(shapes[geom], m.geom_dataid[geom]) for geom in geoms}:
        graph = m.mesh_graph[m.mesh_graphadr[mesh] :]
        on_hull = np.sort(graph[2 + graph[0] : 2 + 2 * graph[0]])
        theirs = m.mesh_vert[m.mesh_vertadr[mesh] + on_hull]
        c.close(f"hull of {m.mesh(mesh).name}", [c.fields["meshes.vertices"][shape]], theirs, 2e-7)


def compare_explicit_pairs(c, m):
    explicit = np.flatnonzero(c["pairs.explicit_index"] >= 0)
    index = c["pairs.explicit_index"][explicit, 0].astype(int)
    geoms = np.hstack([c["pairs.geom1"], c["pairs.geom2"]])[explicit]
    c.close("explicit pairs", np.sort(geoms), np.sort(np.c_[m.pair_geom1, m.pair_geom2]))
    for name, theirs in {
        "condim": m.pair_dim,
        "friction": np.maximum(m.pair_friction, 1e-5),
        "softness": np.hstack([m.pair_solref, m.pair_solimp]),
        "solref_friction": m.pair_solreffriction,
        "margin": m.pair_margin,
        "gap": m.pair_gap,
    }.items():
        c.same(f"pairs.{name}", theirs[index], explicit)


def compare_tendons(c, m):
    damping = m.tendon_damping.copy()
    for i in np.flatnonzero(m.actuator_trntype == int(mujoco.mjtTrn.mjTRN_TENDON)):
        damping[m.actuator_trnid[i, 0]] += m.actuator_damping[i] * m.actuator_gear[i, 0] ** 2
    terms = [value for row in c.fields["tendons.terms"] for value in row]
    c.close("tendons.terms", terms, np.c_[m.wrap_objid, m.wrap_prm])
    for name, theirs in {
        "stiffness": m.tendon_stiffness,
        "spring_length": m.tendon_lengthspring,
        "damping": damping,
        "frictionloss": m.tendon_frictionloss,
        "friction_softness": np.hstack([m.tendon_solref_fri, m.tendon_solimp_fri]),
        "range": ranges(m.tendon_limited, m.tendon_range),
        "margin": m.tendon_margin,
        "limit_softness": np.hstack([m.tendon_solref_lim, m.tendon_solimp_lim]),
        "actuator_force_range": ranges(m.tendon_actfrclimited, m.tendon_actfrcrange),
        "invweight0": m.tendon_invweight0,
    }.items():
        c.same(f"tendons.{name}", theirs)


def compare_actuators(c, m):
    c.same_names(c.model.actuator_names, m.actuator, m.nu)
    on_tendon = m.actuator_trntype == int(mujoco.mjtTrn.mjTRN_TENDON)
    affine = m.actuator_gaintype == int(mujoco.mjtGain.mjGAIN_AFFINE)
    for name, theirs in {
        "target_type": np.where(on_tendon, 7, 3),
        "target": m.actuator_trnid[:, 0],
        "gear": m.actuator_gear,
        "gain": m.actuator_gainprm[:, :3] * np.where(affine[:, None], 1, [1, 0, 0]),
        "bias": m.actuator_biasprm[:, :3] * (m.actuator_biastype[:, None] != 0),
        "ctrlrange": m.actuator_ctrlrange,
        "ctrl_limited": m.actuator_ctrllimited,
        "force_range": ranges(m.actuator_forcelimited, m.actuator_forcerange),
        "enabled": (m.opt.disableactuator >> m.actuator_group) & 1 == 0,
    }.items():
        c.same(f"actuators.{name}", theirs)


def compare_equalities(c, m):
    c.same("equalities.type", m.eq_type)
    c.same("equalities.active", m.eq_active0)
    c.same("equalities.softness", np.hstack([m.eq_solref, m.eq_solimp]))
    for i, data in enumerate(m.eq_data):
        objects = [m.eq_obj1id[i], m.eq_obj2id[i]]
        if m.eq_type[i] > 1:
            theirs = {"polynomial": data[:5]}
        elif m.eq_objtype[i] == int(Obj.mjOBJ_SITE):
            frames = np.hstack([m.site_pos, m.site_quat])[objects]
            theirs = {"frame1": frames[0], "frame2": frames[1]}
            objects = m.site_bodyid[objects]
        elif m.eq_type[i] == 0:
            theirs = {"frame1": [*data[:3], 1, 0, 0, 0], "frame2": [*data[3:6], 1, 0, 0, 0]}
        else:
            theirs = {"frame1": data[3:10], "frame2": [*data[:3], 1, 0, 0, 0]}
        if m.eq_type[i] == 1:
            theirs["torquescale"] = data[10]
        for name, value in {**theirs, "object1": objects[0], "object2": objects[1]}.items():
            c.same(f"equalities.{name}", value, [i])


def compare_sensors(c, m):
    c.same_names(c.model.sensor_names, m.sensor, m.nsensor)
    types = [int(getattr(mujoco.mjtSensor, f"mjSENS_{name}")) for name in SENSOR_TYPES.split()]
    kinds = [int(kind) for kind in OBJECT_TYPES]
    for name, theirs in {
        "type": [types.index(value) for value in m.sensor_type],
        "object_type": [kinds.index(value) for value in m.sensor_objtype],
        "object": m.sensor_objid,
        "reference_type": [kinds.index(value) for value in m.sensor_reftype],
        "reference": m.sensor_refid,
        "address": m.sensor_adr,
        "size": m.sensor_dim,
        "cutoff": m.sensor_cutoff,
    }.items():
        c.same(f"sensors.{name}", theirs)
    contact = m.sensor_type == int(mujoco.mjtSensor.mjSENS_CONTACT)
    for column, name in enumerate(["data", "reduce", "count"]):
        c.same(f"sensors.contact_{name}", m.sensor_intprm[contact, column], contact)


def compare_keyframes(c, m):
    for name in ("time", "qpos", "qvel", "ctrl"):
        c.same(f"keyframes.{name}", getattr(m, f"key_{name}"))
    c.same("keyframes.mocap_pos", m.key_mpos)
    c.same("keyframes.mocap_quat", m.key_mquat)
