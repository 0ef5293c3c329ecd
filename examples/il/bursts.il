; Why do consecutive UAV loads not burst?
;
; A UAV load is a vertex fetch, and one of those fills one register: its MEGA(16) counts bytes.
; The four loads share a clause and that is all. Bursts of up to 16 registers exist only for
; exports and memory reads, that is for g[] and scratch: the four stores become one, with BRSTCNT(3).
;
;   taiga compile bursts.il
;   taiga exec bursts.il --global 64 'uav11=int4[256]:iota' 'g=int4[256]' --expect 'g=int[1024]:iota'
il_cs_2_0
dcl_num_thread_per_group 64
dcl_raw_uav_id(11)
dcl_literal l0, 0, 16, 32, 48
dcl_literal l1, 64, 4, 0, 0
imad r0, vaTid.x, l1.x, l0 ; Addresses are bytes: each thread owns 64.
uav_raw_load_id(11) r1, r0.x
uav_raw_load_id(11) r2, r0.y
uav_raw_load_id(11) r3, r0.z
uav_raw_load_id(11) r4, r0.w
imul r5.x___, vaTid.x, l1.y ; g[] counts whole registers.
mov g[r5.x], r1
mov g[r5.x+1], r2
mov g[r5.x+2], r3
mov g[r5.x+3], r4
end
