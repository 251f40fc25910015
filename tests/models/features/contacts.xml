<!-- Loose objects in a tilted trough: each condim, priority, margin and gap, and explicit pairs. -->
<mujoco>
  <option timestep="0.004"/>
  <worldbody>
    <geom name="left" type="plane" size="1 1 1" euler="20 0 0" friction="0.4 0.01 0.002" condim="1"/>
    <geom name="right" type="plane" size="1 1 1" euler="-15 5 0" solref="0.03 0.8" condim="1"/>
    <geom name="post" type="capsule" size="0.05" fromto="0.25 -1 0.05 0.25 1 0.05"/>
    <body name="slick" pos="0 0 0.09">
      <freejoint/>
      <geom name="slick" size="0.08" condim="1" margin="0.01" gap="0.02"/>
    </body>
    <body name="rough" pos="0.02 0.03 0.25">
      <freejoint/>
      <geom name="rough" type="capsule" size="0.05 0.1" euler="0 80 10" friction="1.2"/>
      <body name="tail" pos="0.1 0 0.05">
        <joint name="tail" axis="0 1 0" range="-60 60"/>
        <geom name="tail" type="capsule" size="0.03" fromto="0 0 0 0.15 0 0.05"/>
      </body>
    </body>
    <body name="spinner" pos="-0.15 0.05 0.12">
      <freejoint/>
      <geom name="spinner" size="0.07" condim="4" priority="1" friction="0.7 0.03"
            solimp="0.8 0.9 0.01 0.4 1"/>
    </body>
    <body name="roller" pos="-0.08 -0.1 0.22">
      <freejoint/>
      <geom name="roller" size="0.06" condim="6" friction="0.9 0.02 0.01" solref="-3000 -80"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="left" geom2="rough" condim="6" friction="0.9 0.3 0.02 0.01 0.004"
          solreffriction="0.05 1" margin="0.005"/>
    <pair geom1="tail" geom2="roller" condim="3" friction="0.2 0.8"/>
    <exclude body1="slick" body2="tail"/>
  </contact>
  <actuator><motor joint="tail" ctrlrange="-1 1"/></actuator>
</mujoco>
