; Fifteen 16-byte loads at consecutive addresses, from threads that start 60 bytes apart.
;
; The profile says why they are no burst, what the lanes' stride costs, and what UAV 8 costs
; against UAV 11.
;
;   taiga exec consecutive_loads.il --global 16384 'uav8=int[245808]:1' 'g=int4[16384]' --expect 'g=int[65536]:15' --profile profile
il_cs_2_0
dcl_num_thread_per_group 64
dcl_raw_uav_id(8)
dcl_literal l0, 0, 16, 32, 48
dcl_literal l1, 60, 64, 0, 0
imad r20, vaTid.x, l1.x, l0
iadd r21, r20, l1.y
iadd r22, r21, l1.y
iadd r23, r22, l1.y
uav_raw_load_id(8) r0, r20.x
uav_raw_load_id(8) r1, r20.y
uav_raw_load_id(8) r2, r20.z
uav_raw_load_id(8) r3, r20.w
uav_raw_load_id(8) r4, r21.x
uav_raw_load_id(8) r5, r21.y
uav_raw_load_id(8) r6, r21.z
uav_raw_load_id(8) r7, r21.w
uav_raw_load_id(8) r8, r22.x
uav_raw_load_id(8) r9, r22.y
uav_raw_load_id(8) r10, r22.z
uav_raw_load_id(8) r11, r22.w
uav_raw_load_id(8) r12, r23.x
uav_raw_load_id(8) r13, r23.y
uav_raw_load_id(8) r14, r23.z
iadd r0, r0, r1
iadd r0, r0, r2
iadd r0, r0, r3
iadd r0, r0, r4
iadd r0, r0, r5
iadd r0, r0, r6
iadd r0, r0, r7
iadd r0, r0, r8
iadd r0, r0, r9
iadd r0, r0, r10
iadd r0, r0, r11
iadd r0, r0, r12
iadd r0, r0, r13
iadd r0, r0, r14
mov g[vaTid.x], r0
end
