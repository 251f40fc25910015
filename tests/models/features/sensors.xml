<!-- A hopper with every sensor that reads a frame or a contact. -->
<mujoco>
  <option magnetic="0.2 -0.4 0.1" timestep="0.004"/>
  <worldbody>
    <geom name="floor" type="plane" size="3 3 1"/>
    <site name="patch" type="box" size="0.15 0.1 0.05" pos="0.1 0 0" euler="0 0 30"/>
    <body name="trunk" pos="0.1 0.2 0.42" euler="5 0 20">
      <freejoint/>
      <geom name="trunk" type="capsule" size="0.06 0.1" euler="0 90 0" pos="0.02 0 0"/>
      <site name="imu" pos="0.05 0.02 0.03" euler="20 30 40"/>
      <site name="belly" type="ellipsoid" size="0.12 0.05 0.08"/>
      <camera name="eye" pos="0.1 0 0" euler="0 -90 0"/>
      <body name="leg" pos="0 0 -0.08">
        <joint name="hip" axis="0 1 0" range="-80 80" armature="0.02"/>
        <joint name="roll" axis="1 0 0" range="-20 20" armature="0.02"/>
        <geom name="leg" type="capsule" size="0.03" fromto="0 0 0 0 0 -0.25"/>
        <body name="foot" pos="0 0 -0.28" euler="0 0 15">
          <geom name="foot" type="box" size="0.1 0.06 0.02" condim="4" margin="0.002" gap="0.01"/>
          <site name="ankle" euler="10 0 0"/>
          <site name="toe" type="sphere" size="0.05" pos="0.09 0.05 0"/>
          <site name="heel" type="capsule" size="0.04 0.05" pos="-0.1 0 0.03" euler="90 0 0"/>
          <site name="edge" type="cylinder" size="0.03 0.12" pos="0 -0.06 0" euler="0 90 0"/>
          <site name="sole" type="box" size="0.11 0.07 0.01" pos="0 0 -0.02"/>
        </body>
      </body>
    </body>
    <body name="ball" pos="0.1 0.2 0.55"><freejoint/><geom name="ball" size="0.06"/></body>
  </worldbody>
  <actuator>
    <position joint="hip" kp="20" kv="0.5" ctrlrange="-1 1"/>
    <position joint="roll" kp="20" kv="0.5" ctrlrange="-0.5 0.5"/>
  </actuator>
  <sensor>
    <accelerometer site="imu"/>
    <gyro site="imu" cutoff="3"/>
    <velocimeter site="imu"/>
    <magnetometer site="imu"/>
    <force site="ankle"/>
    <torque site="ankle"/>
    <touch site="toe"/>
    <touch site="heel"/>
    <touch site="edge"/>
    <touch site="sole" cutoff="60"/>
    <touch site="belly"/>
    <framepos objtype="site" objname="toe"/>
    <framepos objtype="body" objname="leg" reftype="geom" refname="trunk"/>
    <framequat objtype="camera" objname="eye"/>
    <framequat objtype="body" objname="foot" reftype="site" refname="imu"/>
    <framexaxis objtype="xbody" objname="foot"/>
    <frameyaxis objtype="geom" objname="leg" reftype="xbody" refname="ball"/>
    <framezaxis objtype="site" objname="imu"/>
    <framelinvel objtype="site" objname="toe"/>
    <framelinvel objtype="body" objname="ball" reftype="site" refname="imu"/>
    <frameangvel objtype="xbody" objname="leg" reftype="body" refname="trunk"/>
    <framelinacc objtype="geom" objname="foot"/>
    <frameangacc objtype="site" objname="toe"/>
    <subtreecom body="trunk"/>
    <subtreelinvel body="leg"/>
    <subtreeangmom body="trunk"/>
    <subtreeangmom body="world"/>
    <contact geom1="foot" geom2="floor" num="3" data="found force torque dist pos normal tangent"/>
    <contact body1="trunk" num="2" data="found dist normal" reduce="mindist"/>
    <contact geom2="floor" num="2" data="force pos" reduce="maxforce"/>
    <contact subtree1="trunk" data="found force torque dist pos normal tangent" reduce="netforce"/>
    <contact site="patch" subtree2="trunk" data="found normal"/>
    <contact num="4" data="found dist"/>
  </sensor>
</mujoco>
