; Why does my thread id read back as zero?
;
; It does not: g[i] receives the integer i. Small integers are denormal as floats, and printf
; shows them as 0.000000. Lane y below converts first. Taiga points the slip out:
;
;   taiga exec thread_id.il --global 128 'g=float4[128]'
;   taiga exec thread_id.il --global 128 'g=int4[128]'
;
; vaTid counts through the whole launch. vTid starts again in each group, as lane z shows, so
; groups that index g[] by it overwrite each other.
il_cs_2_0
dcl_num_thread_per_group 64
mov r0.x___, vaTid.x
itof r0._y__, vaTid.x
itof r0.__z0, vTid.x
mov g[vaTid.x], r0
end
