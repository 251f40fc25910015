<!-- Not a robot: each element is here to exercise one thing that MJCF can say. -->
<mujoco model="every feature">
  <compiler eulerseq="zYx" inertiagrouprange="0 3"/>
  <option timestep="0.004" gravity="0 0.1 -9" wind="1 0 0" magnetic="0 1 1" density="1.2"
          viscosity="0.001" impratio="3" integrator="implicitfast" cone="elliptic"
          actuatorgroupdisable="2 4">
    <flag eulerdamp="disable" refsafe="disable" energy="enable"/>
  </option>
  <size nkey="3"/>

  <default>
    <geom friction="0.7" solimp="0.8 0.9" euler="0 10 0"/>
    <joint damping="0.1" armature="0.01"/>
    <site size="0.02"/>
    <position kp="20" kv="2" forcerange="-9 9"/>
    <equality solref="0.01"/>
    <default class="limb">
      <geom type="capsule" size="0.04 0.1" friction="0.9 0.01" margin="0.01" gap="0.002"/>
      <joint axis="0 2 0" range="-40 50" frictionloss="0.2" solreffriction="0.03 1"/>
      <velocity kv="3"/>
      <tendon stiffness="3" range="-1 1"/>
      <default class="hard">
        <geom priority="2" condim="4" solref="-900 -20"/>
        <pair condim="6" friction="0.5 0.4"/>
      </default>
    </default>
  </default>

  <asset>
    <mesh name="wedge" vertex="0 0 0  .3 0 0  0 .2 0  0 0 .1  .3 .2 .02  .05 .05 .02" scale="1 -2 1"
          refpos=".1 0 0" refquat="1 0 1 2"/>
    <hfield name="hill" nrow="2" ncol="3" size="1 2 0.3 0.1" elevation="1 2 3 5 4 0"/>
    <texture name="grid" type="2d" builtin="checker" width="8" height="8"/>
    <material name="grid" texture="grid"/>
  </asset>

  <worldbody>
    <light pos="0 0 3"/>
    <geom name="floor" type="plane" size="0 0 1" quat="1 0 0 0" material="grid"/>
    <geom type="hfield" hfield="hill" pos="3 0 0"/>
    <site name="origin"/>
    <body name="trunk" pos="0 0 0.1" xyaxes="0 1 0 -1 1 0.2" gravcomp="0.5">
      <freejoint name="root"/>
      <geom name="chest" type="box" size="0.1 0.2 0.05" density="500"/>
      <geom type="ellipsoid" size="0.1 0.05 0.07" pos="0.1 0 0" axisangle="1 2 3 40" mass="2"/>
      <geom size="0.3" group="4" contype="0" conaffinity="0"/>
      <site name="imu" type="box" size="0.01 0.02" zaxis="1 1 0"/>
      <camera name="eye" pos="0.2 0 0" euler="10 20 30"/>
      <frame pos="0 0.2 0" euler="30 0 0" childclass="limb">
        <geom fromto="0 0 0 0.1 0.1 0"/>
        <frame quat="1 1 0 0">
          <body name="thigh" pos="0 0 0.1">
            <joint name="hip" ref="10" springref="20" stiffness="4" margin="0.01"
                   actuatorfrcrange="-30 20" actuatorgravcomp="true"/>
            <geom name="thigh"/>
            <body name="shin" pos="0 0 -0.2">
              <frame euler="0 0 25" pos="0.01 0 0">
                <joint name="knee" pos="0 0 0.1" springdamper="0.1 0.7"/>
              </frame>
              <joint name="shock" type="slide" axis="0 0 1" range="-0.1 0.1" ref="0.02"/>
              <inertial pos="0 0.01 0" mass="1.5" fullinertia="0.03 0.04 0.05 0.002 -0.003 0.004"/>
              <geom name="shin" type="cylinder" fromto="0 0 0 0 0.02 -0.2"/>
              <body name="foot" pos="0 0 -0.2">
                <geom name="foot" class="hard" type="sphere"/>
                <site name="sole" type="capsule" fromto="0 0 0 0.1 0 0"/>
              </body>
            </body>
          </body>
          <body name="marker" pos="0.1 0.2 0.3" euler="0 0 45"/>
        </frame>
      </frame>
      <body name="head" pos="0 0 0.2">
        <joint name="neck" type="ball" range="0 60" pos="0 0 -0.05" stiffness="2"/>
        <geom name="head" type="mesh" mesh="wedge" pos="0.1 0 0"/>
        <geom type="capsule" mesh="wedge" fitscale="0.5"/>
      </body>
    </body>
    <body name="slider" pos="0.2 0 0.05">
      <joint name="rail" type="slide" axis="1 0 0"/>
      <geom size="0.1" quat="1 0 0 0" condim="1" solref="0.05 0.8"/>
    </body>
    <body name="target" mocap="true" pos="0 0.1 0.2" euler="0 0 90">
      <geom size="0.1"/>
      <site name="handle" pos="0.1 0 0"/>
    </body>
  </worldbody>

  <contact>
    <pair class="hard" geom1="foot" geom2="chest" solreffriction="0.03 1" margin="0.3" gap="0.1"/>
    <pair geom1="shin" geom2="floor"/>
    <pair geom1="floor" geom2="chest" condim="1"/>
    <exclude body1="slider" body2="thigh"/>
  </contact>

  <tendon>
    <fixed name="biceps" class="limb" damping="0.2" frictionloss="0.1" actuatorfrcrange="-5 5">
      <joint joint="hip" coef="0.5"/>
      <joint joint="knee" coef="-1"/>
    </fixed>
    <fixed name="cable" springlength="0.1 0.2" stiffness="1" margin="0.1">
      <joint joint="shock" coef="2"/>
      <joint joint="rail" coef="1"/>
    </fixed>
  </tendon>

  <equality>
    <connect body1="foot" body2="slider" anchor="0.1 0 0.2"/>
    <connect site1="sole" site2="origin" active="false"/>
    <weld body1="head" body2="target" anchor="0.1 0.2 0" torquescale="2"/>
    <weld body1="slider" relpose="1 2 3 0 2 0 0"/>
    <weld site1="imu" site2="handle" solimp="0.5"/>
    <joint joint1="knee" joint2="hip" polycoef="0.1 2 0.3"/>
    <joint joint1="rail"/>
    <tendon tendon1="biceps" tendon2="cable"/>
  </equality>

  <actuator>
    <motor name="push" joint="rail" gear="3" ctrlrange="-1 1" armature="0.1" damping="0.2"/>
    <motor name="thrust" joint="root" gear="0 0 1 0 0 0.1" group="2"/>
    <motor name="nod" joint="neck" gear="0.5 1 0" damping="0.3" armature="0.1"/>
    <position name="hip" joint="hip" inheritrange="0.8"/>
    <position name="knee" class="limb" jointinparent="knee" dampratio="0.9" gear="2"/>
    <position name="pull" tendon="biceps" dampratio="1" damping="0.1" inheritrange="1"/>
    <velocity name="spin" class="limb" joint="shock"/>
    <velocity name="creep" joint="shock" ctrlrange="-1 1" ctrllimited="false"/>
    <damper name="brake" joint="rail" kv="4" ctrlrange="0 1"/>
    <general name="servo" joint="hip"/>
    <general name="affine" joint="hip" gaintype="affine" gainprm="1 2 3" biasprm="4 5 6"/>
  </actuator>

  <sensor>
    <touch name="touch" site="sole" cutoff="100"/>
    <accelerometer site="imu"/>
    <velocimeter site="imu"/>
    <gyro site="imu" noise="0.1"/>
    <force site="sole"/>
    <torque site="sole"/>
    <magnetometer site="imu"/>
    <jointpos joint="hip"/>
    <jointvel joint="shock"/>
    <tendonpos tendon="cable"/>
    <tendonvel tendon="cable"/>
    <actuatorpos actuator="knee"/>
    <actuatorvel actuator="knee"/>
    <actuatorfrc actuator="pull"/>
    <jointactuatorfrc joint="hip"/>
    <tendonactuatorfrc tendon="biceps"/>
    <ballquat joint="neck"/>
    <ballangvel joint="neck"/>
    <jointlimitpos joint="neck"/>
    <jointlimitvel joint="hip"/>
    <jointlimitfrc joint="hip"/>
    <framepos objtype="body" objname="marker" reftype="camera" refname="eye"/>
    <framequat objtype="xbody" objname="foot" reftype="geom" refname="head"/>
    <framexaxis objtype="geom" objname="shin"/>
    <frameyaxis objtype="site" objname="sole"/>
    <framezaxis objtype="camera" objname="eye"/>
    <framelinvel objtype="site" objname="sole" reftype="site" refname="imu"/>
    <frameangvel objtype="site" objname="sole"/>
    <framelinacc objtype="site" objname="sole"/>
    <frameangacc objtype="body" objname="head"/>
    <subtreecom body="trunk"/>
    <subtreelinvel body="thigh"/>
    <subtreeangmom body="world"/>
    <contact geom1="foot" body2="world" data="found force dist normal" num="3" reduce="mindist"/>
    <contact site="sole" subtree2="trunk" data="torque pos tangent" reduce="netforce" num="2"/>
    <contact/>
    <clock/>
  </sensor>

  <keyframe>
    <key name="short" time="2" qpos="1 2 3 2 0 0 2 0.5" ctrl="1 2" mpos="1 1 1" mquat="0 3 0 0"/>
    <key name="moving" qvel="1 2 3"/>
  </keyframe>
</mujoco>
