<!-- An arm driven by muscles, and by an actuator with each other kind of dynamics. -->
<mujoco>
  <default>
    <geom type="capsule" size="0.03" fromto="0 0 0 0.3 0 0" contype="0" conaffinity="0"/>
    <joint axis="0 1 0" damping="0.3" armature="0.02" range="-70 70"/>
    <default class="muscle"><muscle ctrlrange="-0.3 1.3" force="60" timeconst="0.02 0.05"/></default>
    <default class="slow"><position kp="4" timeconst="0.05" ctrlrange="-1 1"/></default>
  </default>
  <worldbody>
    <site name="over" pos="-0.1 0 1.08"/>
    <site name="under" pos="-0.1 0 0.92"/>
    <body pos="0 0 1">
      <joint name="shoulder"/>
      <geom/>
      <site name="upper_over" pos="0.15 0 0.05"/>
      <site name="upper_under" pos="0.15 0 -0.05"/>
      <body pos="0.3 0 0">
        <joint name="elbow" axis="0 1 0.2"/>
        <geom/>
        <site name="lower" pos="0.1 0.01 0.06"/>
        <body pos="0.3 0 0"><joint name="wrist" axis="0 0 1"/><geom fromto="0 0 0 0.1 0 0"/></body>
      </body>
    </body>
  </worldbody>
  <tendon>
    <spatial name="lifter"><site site="over"/><site site="upper_over"/><site site="lower"/></spatial>
    <spatial name="lowerer"><site site="under"/><site site="upper_under"/></spatial>
  </tendon>
  <actuator>
    <muscle name="lifter" class="muscle" tendon="lifter" lengthrange="0.42 0.55" tausmooth="0.3"/>
    <muscle tendon="lowerer" lengthrange="0.2 0.26" ctrlrange="0 1" scale="90" range="0.6 1.3"
            lmin="0.4" lmax="1.5" vmax="2" fpmax="1.1" fvmax="1.4"/>
    <muscle class="muscle" joint="wrist" gear="0.02" lengthrange="-0.02 0.02" forcerange="-20 0"/>
    <motor joint="wrist" ctrlrange="0 1"/>
    <general joint="elbow" gear="0.03" lengthrange="-0.03 0.03" gaintype="muscle" ctrlrange="0 1"
             gainprm="0.75 1.05 30 200 0.5 1.6 1.5 1.3 1.2"/>
    <position class="slow" joint="shoulder" kv="0.2"/>
    <intvelocity joint="elbow" kp="3" dampratio="0.5" inheritrange="0.1" ctrlrange="-4 4"/>
    <cylinder joint="wrist" timeconst="0.03" diameter="0.5" bias="0.1 -0.2 -0.05" ctrlrange="-1 1"/>
    <general joint="elbow" dyntype="filter" dynprm="0.01" actearly="true" actrange="-0.3 0.4"
             gaintype="affine" gainprm="1 0.2 -0.1" ctrlrange="-1 1"/>
    <general joint="wrist" dyntype="integrator" ctrlrange="-1 1" group="2"/>
  </actuator>
  <option actuatorgroupdisable="2"/>
  <sensor>
    <actuatorpos actuator="lifter"/>
    <actuatorvel actuator="lifter"/>
    <actuatorfrc actuator="lifter"/>
  </sensor>
  <keyframe><key name="tense" act="0.5 0.2 0.9 0.1 0 0.3 0.2 0.4" ctrl="0.5 0.5 0.5 0.5 0.5"/></keyframe>
</mujoco>
