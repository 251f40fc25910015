<?xml version="1.0" encoding="UTF-8"?>
<robot name="arm">
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="base">
    <inertial><mass value="4"/><inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><box size="0.4 0.3 0.25"/></geometry></collision>
    <visual><geometry><box size="0.4 0.3 0.25"/></geometry><material name="red"/></visual>
  </link>
  <link name="upper">
    <inertial>
      <origin xyz="0 0.01 0.2" rpy="0.1 0.2 0.3"/>
      <mass value="1.5"/>
      <inertia ixx="0.03" iyy="0.04" izz="0.02" ixy="0.002" ixz="-0.003" iyz="0.001"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.2"/>
      <geometry><cylinder radius="0.05" length="0.4"/></geometry>
    </collision>
  </link>
  <link name="flange"/>
  <link name="hand">
    <inertial><mass value="0.5"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.06"/></geometry></collision>
  </link>
  <link name="left">
    <inertial><mass value="0.1"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="right">
    <inertial><mass value="0.1"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/>
    <origin xyz="0 0 0.1" rpy="0.3 -0.2 0.5"/>
    <axis xyz="0 3 4"/>
    <limit lower="-1.5" upper="2" effort="40" velocity="6"/>
    <dynamics damping="0.7" friction="0.2"/>
  </joint>
  <joint name="mount" type="fixed">
    <parent link="upper"/><child link="flange"/>
    <origin xyz="0 0 0.4"/>
  </joint>
  <joint name="wrist" type="continuous">
    <parent link="flange"/><child link="hand"/>
    <limit lower="-1" upper="1" effort="5" velocity="9"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="20" velocity="0.2"/>
  </joint>
  <joint name="follow" type="prismatic">
    <parent link="hand"/><child link="right"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.04" upper="0.01" effort="20" velocity="0.2"/>
    <mimic joint="grip" multiplier="-1" offset="0.01"/>
  </joint>
</robot>
